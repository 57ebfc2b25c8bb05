// Runs the JavaScript parts of tests.
#pragma once

// Skips the test unless tests/web/browser.js will find a browser.
void require_chromium(void);

// Runs tests/web/SCRIPT in the scratch folder, and fails the test if it does.
void run_web_script(const char *script);
