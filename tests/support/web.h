// Runs the JavaScript parts of tests.
#pragma once

// Runs tests/web/SCRIPT in the scratch folder, and fails the test if it does.
void run_web_script(const char *script);
