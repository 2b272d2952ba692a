// Enough of the Arduino library to run the sketch in the docs on standard input and output.
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LOW, HIGH, OUTPUT, A0 };
int levels[20];
void pinMode(int, int) {}
void digitalWrite(int pin, int level) { levels[pin] = level; }
int digitalRead(int pin) { return levels[pin]; }
int analogRead(int) { return 146; }
unsigned long millis() { return time(0) * 1000; }

struct {
  void begin(long) { setvbuf(stdout, 0, _IOLBF, 0); }
  int available() { pollfd input = {0, POLLIN, 0}; return poll(&input, 1, 20); }
  int read() { char c; if (::read(0, &c, 1) != 1) _exit(0); return c; }
  void print(const char *text) { printf("%s", text); }
  void print(int number) { printf("%d", number); }
  void println(const char *text) { printf("%s\r\n", text); }
  void println(double number, int digits) { printf("%.*f\r\n", digits, number); }
} Serial;

void setup();
void loop();
int main() { for (setup();;) loop(); }
