// `fastreport report`: where the time went, by rows and their call graphs.
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/load.h"
#include "cli/pager.h"
#include "cli/report_options.h"

enum view {
	VIEW_UNSAID,
	VIEW_TEXT,
	VIEW_BROWSER
};

static struct {
	int view;
} typed;

static struct error *write_text(struct session *session)
{
	struct report_options options;
	const struct profile *profile;
	struct error *err = report_load(session, REPORT_AS_TEXT, &options, &profile);
	if (err)
		return err;
	pager_start("report");
	if (!options.is_quiet)
		puts("# To see the recording's header, use --header or --header-only.\n#");
	fflush(stdout);
	return report_write(session->run, profile, &options, STDOUT_FILENO);
}

static const struct command report = {
	.name = "report",
	.summary = "show where the time went, with call graphs",
	.examples =
		(const char *const[]){ "fastreport report --no-children",
				       "fastreport report -s dso,srcline -g none --percent-limit 1",
				       "fastreport report --callers malloc", NULL },
	.options =
		(const struct poptOption[]){
			{ "stdio", 0, POPT_ARG_VAL, &typed.view, VIEW_TEXT,
			  "text, even on a terminal", NULL },
			ROW_OPTIONS,
			LAYOUT_OPTIONS,
			COMMON_OPTIONS,
			INPUT_OPTIONS,
			FILTER_OPTIONS,
			WEIGHT_OPTIONS,
			SYMBOL_OPTIONS,
			POPT_TABLEEND,
		},
	.unsupported_flags =
		"-M --disassembler-style -m --modules -T --threads --addr2line --addr2line-style "
		"--asm-raw --branch-history --demangle-kernel --disable-order --group-sort-idx "
		"--gtk --ignore-callees --ignore-vmlinux --itrace --latency --mem-mode --mmaps "
		"--objdump --parallelism --percent-type --prefix --prefix-strip --pretty "
		"--raw-trace --samples --show-on-off-events --show-ref-call-graph --socket-filter "
		"--source --stitch-lbr --switch-off --switch-on --tasks --total-cycles "
		"--unwind-style",
	.run = write_text,
};
REGISTER_COMMAND(report);
