"""Progress and the live view, on an emulated terminal and in a log."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import time

import h5py
import pyte
import pytest
from conftest import command

ENDLESS = "--steps 1e9 --stop never --no-output"
COLOURS = {"000000": 0, "d75f00": 1, "5fafd7": 2, "00af87": 3}


class Terminal:
    def __init__(self, ranks, arguments, columns=80, rows=24, stdout=None):
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.master, self.slave = pty.openpty()
        size = struct.pack("4H", rows, columns, 0, 0)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, size)
        self.before = self.state()
        hidden = {"NO_COLOR", "CLICOLOR_FORCE"}
        environment = {k: v for k, v in os.environ.items() if k not in hidden}
        self.job = subprocess.Popen(
            ["setsid", "--ctty", *command(ranks, arguments)],
            stdin=self.slave,
            stdout=stdout or self.slave,
            stderr=self.slave,
            env=environment | {"TERM": "xterm-256color", "RPS_TEST_GRACE": "1"},
        )
        os.close(self.slave)

    def state(self):
        cursor = self.screen.cursor
        modes = set(self.screen.mode)
        return (
            termios.tcgetattr(self.master),
            modes,
            cursor.hidden,
            cursor.attrs,
            cursor.x,
        )

    def read(self):
        try:
            self.stream.feed(os.read(self.master, 1 << 16))
        except OSError:
            return False
        return True

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def until(self, pattern):
        while not re.search(pattern, self.text()):
            assert self.read(), self.text()

    def finish(self):
        while self.read():
            pass
        assert self.state() == self.before
        os.close(self.master)
        return self.job.wait()

    def interrupt(self):
        os.write(self.master, b"\x03")
        return self.finish()


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_small_game_is_drawn_in_place_in_emoji_until_it_has_a_winner(ranks):
    flags = "--size 15 --seed 2 --watch --delay 0"
    terminal = Terminal(ranks, f"grid {flags}", rows=40)
    assert terminal.finish() == 0
    with h5py.File("grid-2.h5") as run:
        last, winner, cells = run["step"][-1], run.attrs["winner"], run["cells"][-1]
    text = terminal.text()
    assert re.findall(r"^round (\d+)$", text, re.MULTILINE) == [str(last)]
    assert f"The winner is {winner}" in text
    top = text.splitlines().index(f"round {last}") + 2
    symbols = {"·": 0, "🪨": 1, "📄": 2, "✂": 3}
    rows = [terminal.screen.buffer[top + y] for y in range(15)]
    drawn = [[symbols[row[2 * x].data[0]] for x in range(15)] for row in rows]
    assert drawn == cells.tolist()


def test_a_table_too_large_for_emoji_is_drawn_in_colour():
    flags = "--size 70x100 --seed 1 --steps 3 --watch --delay 0 --quiet"
    terminal = Terminal(2, f"grid {flags}", rows=60)
    assert terminal.finish() == 0
    rows = [[terminal.screen.buffer[2 + y][x] for x in range(70)] for y in range(50)]
    drawn = [
        [COLOURS[getattr(character, half)] for character in row]
        for row in rows
        for half in ["fg", "bg"]
    ]
    with h5py.File("grid-1.h5") as run:
        assert drawn == run["cells"][-1].tolist()


@pytest.mark.parametrize("ranks", [0, 2])
def test_ctrl_c_leaves_the_terminal_as_it_was(ranks):
    terminal = Terminal(ranks, f"grid {ENDLESS} --watch")
    terminal.until(r"round [1-9], scale 1:25\n.* rock [\d,]+ .*\n▀{41}\n")
    status = terminal.interrupt()
    assert status != 0 if ranks else status == 75


def test_bots_are_drawn_where_they_are_below_their_waves():
    flags = "--size 80x40 --counts 20 --seed 1 --steps 80 --stop never"
    terminal = Terminal(3, f"bots {flags} --watch --delay 0 --quiet", rows=40)
    assert terminal.finish() == 0
    with h5py.File("bots-1.h5") as run:
        position, species = run["position"][-1], run["bot_species"][-1]
        counts = run["counts"][:]
    for index, line in enumerate(terminal.text().splitlines()[1:4]):
        _, _, count, bars = line.split()
        assert (int(count), len(bars)) == (counts[-1, index], 21)
        heights = [bar for _, bar in sorted(zip(counts[::4, index], bars, strict=True))]
        assert heights == sorted(heights) and heights[0] != heights[-1]
    inside = {}
    for (x, y), own in zip(position.astype(int), species, strict=True):
        inside.setdefault((x, y), set()).add(own)
    for y in range(40):
        for x in range(80):
            character = terminal.screen.buffer[4 + y // 2][x]
            assert COLOURS[character.bg if y % 2 else character.fg] in inside.get(
                (x, y), {0}
            )


def test_a_second_ctrl_c_does_not_wait_for_the_step():
    terminal = Terminal(0, f"grid {ENDLESS} --size 40000")
    terminal.until("with seed")
    os.write(terminal.master, b"\x03")
    time.sleep(0.5)
    os.write(terminal.master, b"\x03")
    assert terminal.job.wait() in (-2, 128 + 2)


@pytest.mark.parametrize("stdout", [None, subprocess.DEVNULL])
@pytest.mark.parametrize("ranks", [0, 2])
def test_a_terminal_gets_one_bar_with_the_rate_and_the_time_left(ranks, stdout):
    terminal = Terminal(ranks, f"grid {ENDLESS}", columns=100, stdout=stdout)
    terminal.until(r"░ round [\d,]{3,} of 1,000,000,000, \S+ turns/s, .+ left")
    assert terminal.text().count("turns/s") == 1
    terminal.interrupt()


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_log_gets_plain_lines(ranks):
    words = command(ranks, f"grid {ENDLESS} --seed 9")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        lines = [job.stderr.readline().decode() for _ in range(2)]
        job.terminate()
        job.communicate()
    assert "seed 9" in lines[0]
    assert re.fullmatch(r"round [\d,]+ of [\d,]+, \S+ turns/s, [\w ]+ left\n", lines[1])


def test_the_duel_shows_its_prompt_and_waits_for_a_typed_answer():
    terminal = Terminal(2, "duel", rows=100)
    terminal.until(r"Select mode: 0 \(P2P\) or 1 \(Collective\)")
    os.write(terminal.master, b"collective\r")
    assert terminal.finish() == 0
    assert re.search(
        r"\nMode: 1\nTurn 1, .*\nThe game ends", terminal.text(), re.DOTALL
    )
