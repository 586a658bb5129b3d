// The `trawl` command that a wheel installs: hands the process over to the shell in the package.
//
// It is not a Python entry point because starting Python takes longer than the shell does. Nor is
// it the shell itself, whose libraries are wherever the installer chose to put the package.

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Where packages lie, from the folder of the commands.
static const char* const package_folders[] = {
    "../lib/" TRAWL_PYTHON "/site-packages",
    "../lib64/" TRAWL_PYTHON "/site-packages",
    "../lib/" TRAWL_PYTHON "/dist-packages",
    "..",  // pip install --target
};

// The result lasts until the next call. It is empty if it would be too long.
static char* join(const char* first, const char* second, const char* third) {
  static char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s/%s", first, second, third) >= (int)sizeof path) {
    path[0] = '\0';
  }
  return path;
}

// Returns if the shell is in none of the usual places, or has no pyarrow beside it.
static void run_shell(const char* commands, char** arguments) {
  for (size_t i = 0; i < sizeof package_folders / sizeof *package_folders; ++i) {
    if (access(join(commands, package_folders[i], "pyarrow"), F_OK) == 0) {
      execv(join(commands, package_folders[i], "trawl/trawl"), arguments);
    }
  }
}

// Python finds both packages wherever they are. -P keeps it from the current folder.
static void run_module(const char* commands, int count, char** arguments) {
  char* words[count + 4];
  words[1] = "-P";
  words[2] = "-m";
  words[3] = "trawl";
  memcpy(words + 4, arguments + 1, count * sizeof *words);  // with the closing NULL
  words[0] = join(commands, ".", TRAWL_PYTHON);
  execv(words[0], words);
  words[0] = TRAWL_PYTHON;
  execvp(words[0], words);
}

int main(int count, char** arguments) {
  char commands[PATH_MAX];
  if (realpath("/proc/self/exe", commands) == NULL) {
    perror("trawl: cannot find this program through /proc/self/exe");
    return 127;
  }
  *strrchr(commands, '/') = '\0';
  run_shell(commands, arguments);
  run_module(commands, count, arguments);
  fprintf(stderr, "trawl: cannot run %s to find the package trawldb: %s\n", TRAWL_PYTHON,
          strerror(errno));
  return 127;
}
