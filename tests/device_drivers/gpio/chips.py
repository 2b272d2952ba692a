"""A kernel's GPIO chips, and stand-ins for the two libraries that reach them.

The gpiod one keeps that package's own settings, enumerations and events.
"""

import errno
import inspect
import os
import threading
import types
from collections import defaultdict
from pathlib import Path


class Kernel:
    def __init__(self, dev):
        self.dev, self.labels = dev, {}
        self.holders, self.pulls, self.watchers = {}, {}, {}
        self.levels = defaultdict(int)
        self.driven = defaultdict(list)
        self.used_chips = set()
        self.allowed = True

    def boot(self, labels):
        for chip in self.dev.glob("gpiochip*"):
            chip.unlink()
        self.labels = labels
        self.used_chips.clear()
        for number in labels:
            (self.dev / f"gpiochip{number}").touch()

    def open(self, chip):
        if not self.allowed:
            raise PermissionError(errno.EACCES, "Permission denied")
        return self.labels[chip]

    def claim(self, chip, line, consumer, pull=None):
        if line in self.holders:
            raise OSError(errno.EBUSY, "Device or resource busy")
        self.holders[line], self.pulls[line] = consumer, pull
        self.used_chips.add(chip)
        if pull:
            self.levels[line] = int(pull == "up")

    def free(self, line):
        del self.holders[line]
        self.watchers.pop(line, None)

    def write(self, line, level):
        assert line in self.holders and self.pulls[line] is None
        self.levels[line] = level
        self.driven[line].append(level)

    def edge(self, line, level):
        self.levels[line] = level
        self.watchers[line](level)


def fake_gpiod(kernel, real):  # noqa: C901 (two classes in a closure)
    line = real.line
    pulls = {line.Bias.PULL_UP: "up", line.Bias.PULL_DOWN: "down", line.Bias.DISABLED: "none"}

    class LineRequest:
        def __init__(self, chip, offset, settings, consumer):
            output = settings.direction is line.Direction.OUTPUT
            kernel.claim(chip, offset, consumer, None if output else pulls[settings.bias])
            self._offset = offset
            self.fd, self._feed = os.pipe()
            if output:
                kernel.write(offset, settings.output_value.value)
            elif settings.edge_detection is line.Edge.BOTH:
                kernel.watchers[offset] = lambda level: os.write(self._feed, bytes([level]))

        def get_value(self, line):
            return real.line.Value(kernel.levels[line])

        def set_value(self, line, value):
            kernel.write(line, value.value)

        def read_edge_events(self, max_events=None):
            kinds = (real.EdgeEvent.Type.FALLING_EDGE, real.EdgeEvent.Type.RISING_EDGE)
            levels = os.read(self.fd, max_events or 64)
            return [real.EdgeEvent(kinds[level].value, 0, self._offset, 0, 0) for level in levels]

        def release(self):
            kernel.free(self._offset)
            os.close(self.fd)
            os.close(self._feed)

    class Chip:
        def __init__(self, path):
            self._number = int(Path(path).name.removeprefix("gpiochip"))
            self._label = kernel.open(self._number)

        def __enter__(self):
            return self

        def __exit__(self, exc_type, exc_value, traceback):
            self.close()

        def close(self):
            self._number = None

        def get_info(self):
            return real.ChipInfo(f"gpiochip{self._number}", self._label, 54)

        def get_line_info(self, line):
            return types.SimpleNamespace(
                used=line in kernel.holders, consumer=kernel.holders.get(line)
            )

        def request_lines(self, config, consumer=None, event_buffer_size=None, output_values=None):
            [(offset, settings)] = config.items()
            return LineRequest(self._number, offset, settings, consumer)

    for fake in (Chip, LineRequest):
        for name, method in inspect.getmembers(fake, inspect.isfunction):
            theirs = getattr(getattr(real, fake.__name__), name)
            ours = list(inspect.signature(method).parameters)
            assert name == "__init__" or ours == list(inspect.signature(theirs).parameters)
    return types.SimpleNamespace(Chip=Chip, LineSettings=real.LineSettings, line=line)


class FakeLgpio:
    SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE, BOTH_EDGES = 32, 64, 128, 3
    error = type("error", (Exception,), {})

    def __init__(self, kernel):
        self._kernel = kernel
        self.pwm = {}

    def _call(self, function, *arguments):
        try:
            return function(*arguments)
        except OSError as error:
            raise self.error(error.strerror) from None

    def gpiochip_open(self, gpiochip):
        self._call(self._kernel.open, gpiochip)
        return gpiochip << 16

    def gpiochip_close(self, handle):
        pass

    def gpio_get_chip_info(self, handle):
        return [0, 54, f"gpiochip{handle >> 16}", self._kernel.labels[handle >> 16]]

    def gpio_get_line_info(self, handle, gpio):
        holders = self._kernel.holders
        return [0, gpio, int(gpio in holders), f"GPIO{gpio}", holders.get(gpio, "")]

    def gpio_claim_output(self, handle, gpio, level=0, flags=0):
        self._call(self._kernel.claim, handle >> 16, gpio, "lg")
        self._kernel.write(gpio, level)

    def gpio_claim_alert(self, handle, gpio, edges, flags=0):
        pull = {32: "up", 64: "down", 128: "none"}[flags]
        self._call(self._kernel.claim, handle >> 16, gpio, "lg", pull)

    def gpio_free(self, handle, gpio):
        self._kernel.free(gpio)

    def gpio_read(self, handle, gpio):
        return self._kernel.levels[gpio]

    def gpio_write(self, handle, gpio, level):
        self._kernel.write(gpio, level)

    def tx_pwm(self, handle, gpio, frequency, duty):
        if frequency:
            self.pwm[gpio] = (frequency, duty)
        elif not self.pwm.pop(gpio, None):
            raise self.error("bad PWM micros")

    def callback(self, handle, gpio, edge, func):
        def alert(level):
            threading.Thread(target=func, args=(handle >> 16, gpio, level, 0)).start()

        self._kernel.watchers[gpio] = alert
        return types.SimpleNamespace(cancel=lambda: self._kernel.watchers.pop(gpio))
