# make install    the program, its stand-in for perf, man page, completions and manual; honours PREFIX and DESTDIR
# make uninstall  removes them
# make dist       a tarball of the sources, in the build folder
# make deb        a Debian package, in the build folder; installs the packages that this needs

MANUAL := $(BUILD)/manual
MANUAL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard manual/*.c))
MANUAL_FILES := $(MANUAL)/fastreport.1 $(MANUAL)/fastreport.bash $(MANUAL)/_fastreport
DOCUMENTS := README.md CHANGELOG.md LICENSE NOTICES.md $(wildcard CONTRIBUTING.md docs/*)

BIN_FOLDER ?= $(PREFIX)/bin
STAND_IN_FOLDER ?= $(PREFIX)/lib/fastreport
DOC_FOLDER ?= $(PREFIX)/share/doc/fastreport
MAN_FOLDER ?= $(PREFIX)/share/man/man1
BASH_FOLDER ?= $(PREFIX)/share/bash-completion/completions
ZSH_FOLDER ?= $(PREFIX)/share/zsh/site-functions

all: $(MANUAL_FILES) $(BUILD)/stand-in/perf

$(BUILD)/stand-in/perf: | $(PROGRAM)
	@mkdir -p $(@D)
	ln -sf ../fastreport $@

$(MANUAL)/%.o: manual/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(MANUAL)/generate: $(MANUAL_OBJECTS) $(filter-out %/main.o,$(CLI)) $(LIBRARY)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(MANUAL)/fastreport.1: manual/fastreport.1.in $(MANUAL)/generate
	$(MANUAL)/generate man >$@.part
	sed -e 's/@VERSION@/$(VERSION)/' -e '/^@SUBCOMMANDS@$$/{r $@.part' -e 'd}' $< >$@

$(MANUAL)/fastreport.bash: manual/completions.bash $(MANUAL)/generate
	$(MANUAL)/generate bash >$@
	cat $< >>$@

$(MANUAL)/_fastreport: $(MANUAL)/generate
	$< zsh >$@

install: $(PROGRAM) $(MANUAL_FILES)
	install -D -m 755 $(PROGRAM) "$(DESTDIR)$(BIN_FOLDER)/fastreport"
	install -d "$(DESTDIR)$(STAND_IN_FOLDER)"
	ln -sfr "$(DESTDIR)$(BIN_FOLDER)/fastreport" "$(DESTDIR)$(STAND_IN_FOLDER)/perf"
	sed 's|@DOC_FOLDER@|$(DOC_FOLDER)|' $(MANUAL)/fastreport.1 | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(MAN_FOLDER)/fastreport.1"
	install -D -m 644 $(MANUAL)/fastreport.bash "$(DESTDIR)$(BASH_FOLDER)/fastreport"
	install -D -m 644 $(MANUAL)/_fastreport "$(DESTDIR)$(ZSH_FOLDER)/_fastreport"
	install -D -m 644 -t "$(DESTDIR)$(DOC_FOLDER)" $(filter-out docs/%,$(DOCUMENTS))
	install -D -m 644 -t "$(DESTDIR)$(DOC_FOLDER)/docs" $(filter docs/%,$(DOCUMENTS))

uninstall:
	$(RM) "$(DESTDIR)$(BIN_FOLDER)/fastreport" "$(DESTDIR)$(MAN_FOLDER)/fastreport.1" \
		"$(DESTDIR)$(BASH_FOLDER)/fastreport" "$(DESTDIR)$(ZSH_FOLDER)/_fastreport"
	$(RM) "$(DESTDIR)$(STAND_IN_FOLDER)/perf"
	$(RM) $(DOCUMENTS:%="$(DESTDIR)$(DOC_FOLDER)/%")
	for folder in "$(DESTDIR)$(DOC_FOLDER)/docs" "$(DESTDIR)$(DOC_FOLDER)" \
		"$(DESTDIR)$(STAND_IN_FOLDER)"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

RELEASE := fastreport-$(VERSION)
# Named, so that a recording or a note that lies in the checkout is not shipped.
DISTRIBUTED := Makefile LICENSE $(wildcard *.md) .ci .clang-format .clang-tidy .flake8 .gitignore \
	bench debian docs examples fuzz make manual packages scripts src tests

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/$(RELEASE).tar.gz --transform 's,^,$(RELEASE)/,S' \
		--sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=node_modules --exclude=__pycache__ $(DISTRIBUTED)

# From the tarball, which leaves the checkout alone and shows that the tarball is whole.
deb: dist
	@scripts/install-packages packages/build.txt packages/deb.txt
	$(RM) -r $(BUILD)/deb
	mkdir -p $(BUILD)/deb
	tar --extract --file $(BUILD)/$(RELEASE).tar.gz --directory $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	cp $(BUILD)/deb/fastreport_*.deb $(BUILD)

.PHONY: install uninstall dist deb
-include $(MANUAL_OBJECTS:.o=.d)
