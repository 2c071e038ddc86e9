/* Counts how often a timer finds the thread that started it holding the GIL. speed.py builds this. */
#include <signal.h>
#include <sys/time.h>

int PyGILState_Check(void);

volatile long samples, held;

static void sample(int number) {
  ++samples;
  held += PyGILState_Check();
}

/* An interval of 0 stops it. */
void sample_every(int microseconds) {
  const struct sigaction action = {.sa_handler = sample, .sa_flags = SA_RESTART};
  const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  sigaction(SIGALRM, &action, 0);
  setitimer(ITIMER_REAL, &timer, 0);
}
