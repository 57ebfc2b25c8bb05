# The flame graph's page. Its files are joined and embedded with sed and od, so that only lint and
# the tests need Node.js.

LIBRARIES += jansson libdeflate

PAGE := src/output/flame/page
# Only main.js does anything as it loads, so the order of the others does not matter.
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js

# The modules become one: without their imports and exports, they share a scope.
$(BUILD)/generated/page_template.inc: $(PAGE)/index.html $(PAGE)/style.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e 's/^export //' $(PAGE_SCRIPTS) >$(@D)/page.js
	sed -e '/^<style>$$/r $(PAGE)/style.css' -e '/^<script type="module">$$/r $(@D)/page.js' \
		$< >$(@D)/page.html
	od -An -v -tu1 $(@D)/page.html | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/src/output/flame/flame_page.o: $(BUILD)/generated/page_template.inc

WEB_TOOLS := tests/web/node_modules/.package-lock.json

$(WEB_TOOLS): tests/web/package-lock.json
	cd tests/web && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

lint: lint-page
lint-page: $(WEB_TOOLS)
	@tests/web/node_modules/.bin/eslint --config tests/web/eslint.config.js $(PAGE) tests/web bench/*.mjs
	@tests/web/node_modules/.bin/tsc --project tests/web

# Without npm or a network, the tests that need these tools are skipped. Sanitized builds have none.
check: $(if $(SANITIZE)$(filter-out flamegraph export clients,$(SUITE)),,web-tools-if-possible)
web-tools-if-possible:
	@! command -v npm >/dev/null || $(MAKE) --silent $(WEB_TOOLS) || true

.PHONY: lint-page web-tools-if-possible
