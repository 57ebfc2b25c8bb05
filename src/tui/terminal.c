#include "tui/terminal.h"

#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

#include "base/advice.h"

#define SUSPEND_KEY ('Z' & 0x1f)
#define REDRAW_KEY ('L' & 0x1f)
#define ESCAPE_DELAY_MS 50
// A resize that comes just before the wait for a key does not end that wait.
#define KEY_WAIT_MS 500
#define LIVE_KEY_WAIT_MS 100
#define TURNS_BETWEEN_REDRAWS 10

// Not SIGINT, which need not end the program.
static const int deadly_signals[] = { SIGHUP, SIGQUIT, SIGILL,	SIGABRT,
				      SIGBUS, SIGFPE,  SIGSEGV, SIGTERM };

// Written before `is_needed` is set, and read by whoever clears it.
static struct {
	atomic_bool is_needed;
	struct termios modes;
	char sequence[256];
	size_t sequence_size;
	struct sigaction handlers[NSIG];
} restoration;

void terminal_restore(void)
{
	if (!atomic_exchange(&restoration.is_needed, false))
		return;
	G_GNUC_UNUSED ssize_t written =
		write(STDOUT_FILENO, restoration.sequence, restoration.sequence_size);
	tcsetattr(STDOUT_FILENO, TCSANOW, &restoration.modes);
}

static void on_deadly_signal(int number)
{
	terminal_restore();
	sigaction(number, &restoration.handlers[number], NULL);
	raise(number);
}

static int add_to_sequence(int byte)
{
	if (restoration.sequence_size < sizeof(restoration.sequence))
		restoration.sequence[restoration.sequence_size++] = (char)byte;
	return byte;
}

// endwin() is not safe in a signal handler, so what it would send is worked out beforehand.
static void prepare_restoration(void)
{
	static const char *const capabilities[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	restoration.sequence_size = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
		if (tigetstr(capabilities[i]))
			tputs(tigetstr(capabilities[i]), 1, add_to_sequence);
	restoration.is_needed = true;
	for (size_t i = 0; i < G_N_ELEMENTS(deadly_signals); i++) {
		struct sigaction *before = &restoration.handlers[deadly_signals[i]];
		sigaction(deadly_signals[i], NULL, before);
		if (before->sa_handler != SIG_IGN)
			signal(deadly_signals[i], on_deadly_signal);
	}
}

static void cancel_restoration(void)
{
	restoration.is_needed = false;
	for (size_t i = 0; i < G_N_ELEMENTS(deadly_signals); i++)
		sigaction(deadly_signals[i], &restoration.handlers[deadly_signals[i]], NULL);
}

// The recording may have come on standard input.
static FILE *open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fdopen(dup(STDIN_FILENO), "r") : fopen("/dev/tty", "re");
}

bool terminal_is_usable(void)
{
	int status;
	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	bool can_move_cursor = tigetstr("cup");
	del_curterm(cur_term);
	FILE *keyboard = open_keyboard();
	if (!keyboard)
		return false;
	fclose(keyboard);
	return can_move_cursor;
}

// Each style has the colour pair of its number. -1 is the terminal's own colour.
static const struct {
	short foreground, background;
	attr_t with_colour, without_colour;
} looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { -1, -1, A_NORMAL, A_NORMAL },
	[STYLE_STRONG] = { -1, -1, A_BOLD, A_BOLD },
	[STYLE_FAINT] = { -1, -1, A_DIM, A_DIM },
	[STYLE_HOT] = { COLOR_RED, -1, A_NORMAL, A_BOLD },
	[STYLE_WARM] = { COLOR_GREEN, -1, A_NORMAL, A_NORMAL },
	[STYLE_SOURCE] = { COLOR_CYAN, -1, A_NORMAL, A_NORMAL },
	[STYLE_ACCENT] = { COLOR_CYAN, -1, A_BOLD, A_BOLD },
	[STYLE_TITLE] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[STYLE_SELECTED] = { -1, -1, A_REVERSE, A_REVERSE },
};

static bool set_up_colours(void)
{
	const char *declined = g_getenv("NO_COLOR");
	if ((declined && *declined) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return false;
	for (int style = 1; style < STYLE_COUNT; style++)
		init_pair((short)style, looks[style].foreground, looks[style].background);
	return true;
}

// For a character that the locale lacks.
static chtype stand_in(gunichar character)
{
	static const wchar_t drawn[] = L"─│┌┐└┘…←→↑↓";
	static const char plain[] = "-|++++~<>^v";
	const wchar_t *found = wcschr(drawn, (wchar_t)character);
	return found ? plain[found - drawn] : '?';
}

static void paint_cell(const struct cell *cell, int row, int column, bool in_colour)
{
	attr_t attributes =
		in_colour ? looks[cell->style].with_colour : looks[cell->style].without_colour;
	short pair = in_colour ? cell->style : 0;
	wchar_t characters[CELL_CHARACTERS + 1] = { (wchar_t)cell->characters[0] };
	for (int i = 1; i < CELL_CHARACTERS && wcwidth((wchar_t)cell->characters[i]) == 0; i++)
		characters[i] = (wchar_t)cell->characters[i];
	cchar_t glyph;
	if (wcwidth(characters[0]) == cell->width &&
	    setcchar(&glyph, characters, attributes, pair, NULL) == OK) {
		mvadd_wch(row, column, &glyph);
		return;
	}
	for (int i = 0; i < cell->width; i++)
		mvaddch(row, column + i,
			stand_in(cell->characters[0]) | attributes | COLOR_PAIR(pair));
}

static void paint(struct browser *browser, bool in_colour)
{
	SCOPED(canvas_destroy) struct canvas *canvas = canvas_create(MAX(COLS, 1), MAX(LINES, 1));
	browser_draw(browser, canvas);
	erase();
	for (int i = 0; i < canvas->width * canvas->height; i++)
		if (canvas->cells[i].width)
			paint_cell(&canvas->cells[i], i / canvas->width, i % canvas->width,
				   in_colour);
	refresh();
}

// 0 for a key that means nothing to the browser.
static uint32_t translate(wint_t key, bool is_function_key)
{
	static const struct {
		wint_t code;
		uint32_t key;
	} function_keys[] = {
		{ KEY_UP, INPUT_UP },
		{ KEY_DOWN, INPUT_DOWN },
		{ KEY_LEFT, INPUT_LEFT },
		{ KEY_RIGHT, INPUT_RIGHT },
		{ KEY_PPAGE, INPUT_PAGE_UP },
		{ KEY_NPAGE, INPUT_PAGE_DOWN },
		{ KEY_HOME, INPUT_HOME },
		{ KEY_END, INPUT_END },
		{ KEY_BTAB, INPUT_BACK_TAB },
		{ KEY_ENTER, INPUT_ENTER },
		{ KEY_BACKSPACE, INPUT_BACKSPACE },
		{ KEY_F(1), '?' },
	};
	if (!is_function_key)
		return key == '\n' ? INPUT_ENTER : key == '\b' ? INPUT_BACKSPACE : key;
	for (size_t i = 0; i < G_N_ELEMENTS(function_keys); i++)
		if (function_keys[i].code == key)
			return function_keys[i].key;
	return 0;
}

// Not through ncurses' own handler, which allocates. The next refresh takes the terminal back.
static void suspend(void)
{
	struct sigaction handler;
	endwin();
	restoration.is_needed = false;
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &handler);
	kill(0, SIGTSTP);
	sigaction(SIGTSTP, &handler, NULL);
	restoration.is_needed = true;
}

// False when it is time to end.
static bool handle_next_key(struct browser *browser)
{
	wint_t code;
	timeout(browser_is_live(browser) ? LIVE_KEY_WAIT_MS : KEY_WAIT_MS);
	int kind = get_wch(&code);
	if (kind == ERR)
		return isatty(STDOUT_FILENO); // Else it has hung up.
	uint32_t key = translate(code, kind == KEY_CODE_YES);
	if (key == SUSPEND_KEY)
		suspend();
	else if (key == REDRAW_KEY)
		clearok(curscr, TRUE);
	else if (key)
		return browser_press(browser, key);
	return true;
}

static void interact(struct browser *browser)
{
	raw();
	noecho();
	nonl();
	keypad(stdscr, TRUE);
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	bool in_colour = set_up_colours();
	bool was_live = browser_is_live(browser);
	for (unsigned turn = 1; browser_refresh(browser); turn++) {
		// A program that is being recorded may write on our screen, and so does its perf.
		if (was_live && (turn % TURNS_BETWEEN_REDRAWS == 0 || !browser_is_live(browser)))
			redrawwin(stdscr);
		was_live = browser_is_live(browser);
		paint(browser, in_colour);
		if (!handle_next_key(browser))
			break;
	}
}

struct error *terminal_run(struct browser *browser)
{
	setlocale(LC_CTYPE, "");
	FILE *keyboard = open_keyboard();
	SCREEN *screen = keyboard && tcgetattr(STDOUT_FILENO, &restoration.modes) == 0
				 ? newterm(NULL, stdout, keyboard)
				 : NULL;
	if (screen) {
		prepare_restoration();
		interact(browser);
		endwin();
		cancel_restoration();
		delscreen(screen);
	}
	if (keyboard)
		fclose(keyboard);
	return screen ? NULL
		      : error_format("cannot use the terminal%s", advice_text(ADVICE_USE_TEXT));
}
