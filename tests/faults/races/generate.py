"""Random programs for the race finder, and a simple model of which of their accesses race.

    generate.py write SEED COUNT valid|broken     prints COUNT programs as one C file
    generate.py judge SEED COUNT valid|broken     compares the reports on stdin with the model

A program is one sequence of steps, each for some of 4 PEs. Before each access it gets whatever
synchronisation that needs, picked at random. A broken program lacks one piece of that.
"""
import random
import re
import sys
from dataclasses import dataclass, field

PES, WORDS = 4, 6
CONTEXTS = ["SHMEM_CTX_DEFAULT", "other"]


@dataclass(eq=False)
class Step:
    kind: str  # access, quiet, fence, flag, wait or collective
    pes: list
    code: str
    piece: int = 0  # of synchronisation; a flag and its wait are one
    context: str = ""
    target: int = -1
    variable: int = -1
    words: frozenset = frozenset()
    writes: bool = False
    atomic: bool = False
    open: bool = False  # it outlasts its call
    flag: "Step" = None  # that a wait sees
    sources: list = field(default_factory=list)  # whom a collective waits for
    line: int = 0


def conflict(a, b):
    return (a.kind == b.kind == "access" and a.variable == b.variable and a.words & b.words
            and (a.writes or b.writes) and not (a.atomic and b.atomic))


def races(steps):
    """Each PE carries the set of all accesses that it knows to be complete."""
    complete = [set() for _ in range(PES)]
    issued = [[] for _ in range(PES)]
    fenced, carried, found = set(), {}, []

    def on_stream(step):
        return {a for a in issued[step.pes[0]] if a.context == step.context and a.open
                and step.target in (-1, a.target)}

    for index, step in enumerate(steps):
        pe = step.pes[0]
        if step.kind == "access":
            before = complete[pe] | (on_stream(step) & fenced)
            found += [(a, step) for a in steps[:index] if conflict(a, step) and a not in before]
            issued[pe].append(step)
            if not step.open:
                complete[pe].add(step)
            carried[step] = before | {step}  # by its signal, if it has one
        elif step.kind == "quiet":
            complete[pe] |= on_stream(step)
        elif step.kind == "fence":
            fenced |= {a for a in on_stream(step) if a.writes}
        elif step.kind == "flag":
            carried[step] = complete[pe] | (on_stream(step) & fenced)
        elif step.kind == "wait":
            complete[pe] |= carried[step.flag]
        else:
            for member in step.pes:
                complete[member] |= {a for a in issued[member] if a.context == step.context}
            known = set().union(*(complete[source] for source in step.sources))
            for member in step.pes:
                complete[member] |= known
    return found


class Program:
    def __init__(self, rng, number):
        self.rng, self.number, self.steps, self.pieces = rng, number, [], 0
        self.homes = [rng.randrange(PES) for _ in range(2)]
        for _ in range(12):
            access = self.pick_access()
            while unordered := [a for a, b in races(self.steps + [access]) if b is access]:
                self.order(unordered[0], access)
            self.steps.append(access)

    def piece(self):
        self.pieces += 1
        return self.pieces

    def word(self, piece):
        return f"&flags[{self.number}][{piece}]"

    def pick_access(self):
        rng, piece = self.rng, self.piece()
        pe, variable, context = rng.randrange(PES), rng.randrange(2), rng.choice(CONTEXTS)
        home, first, stride = self.homes[variable], rng.randrange(3), rng.choice([1, 1, 3])
        at, buffer = f"&data[{self.number}][{variable}][{first}]", f"buffers[{self.number}][{piece}]"
        forms = [  # the call, its words, and whether it writes and is open
            (f"shmem_ctx_long_iput({context}, {at}, {buffer}, {stride}, 1, 2, {home})", stride, 1, 1),
            (f"shmem_ctx_long_iget({context}, {buffer}, {at}, 1, {stride}, 2, {home})", stride, 0, 0),
            (f"shmem_ctx_long_put_nbi({context}, {at}, {buffer}, 2, {home})", 1, 1, 1),
            (f"shmem_ctx_long_get_nbi({context}, {buffer}, {at}, 2, {home})", 1, 0, 1),
            (f"shmem_ctx_long_put_signal({context}, {at}, {buffer}, 2, {self.word(piece)}, 1, "
             f"SHMEM_SIGNAL_SET, {home})", 1, 1, 1),
            (f"shmem_ctx_long_atomic_inc({context}, {at}, {home})", 0, 1, 1),
            (f"*(long *)shmem_ptr({at}, {home}) = 1", 0, 1, 0),
            (f"{buffer}[0] = *(long *)shmem_ptr({at}, {home})", 0, 0, 0),
        ]
        code, second, writes, is_open = rng.choice(forms)
        step = Step("access", [pe], code, context=context if "ctx" in code else "", target=home,
                    variable=variable, words=frozenset([first, first + second]), writes=writes,
                    atomic="atomic" in code, open=is_open)
        step.signal = self.word(piece) if "signal" in code else None
        return step

    def add(self, kind, pes, code, piece=None, **fields):
        self.steps.append(Step(kind, pes, code, piece or self.piece(), **fields))
        return self.steps[-1]

    def add_wait(self, pe, word, flag, piece=None):
        code = self.rng.choice([f"shmem_uint64_wait_until({word}, SHMEM_CMP_NE, 0)",
                                f"while (!shmem_signal_fetch({word})) sched_yield()",
                                f"while (!*(volatile uint64_t *){word}) sched_yield()"])
        self.add("wait", [pe], code, piece, flag=flag)

    def add_flag(self, source, target, context):
        piece = self.piece()
        routine = self.rng.choice(["uint64_p", "uint64_atomic_add", "signal_set"])
        flag = self.add("flag", [source], f"shmem_ctx_{routine}({context}, {self.word(piece)}, 1, "
                        f"{target})", piece, context=context, target=target)
        self.add_wait(target, self.word(piece), flag, piece)

    def complete(self, access, successor):
        """Returns the PE that then knows the access to be complete, or None if that is enough."""
        pe, context, home = access.pes[0], access.context, access.target
        way = self.rng.choice(["quiet", "pe_quiet", "fence", "fence", "signal", "signal", "barrier"])
        if way == "signal" and access.signal:
            self.add_wait(home, access.signal, access)
            return home
        if way == "fence" and access.writes:
            self.add("fence", [pe], f"shmem_ctx_fence({context})", context=context)
            if successor.pes == [pe] and successor.context == context:
                return None
            self.add_flag(pe, home, context)
            return home
        if way == "barrier" and context == CONTEXTS[0]:
            everyone = list(range(PES))
            self.add("collective", everyone, "shmem_barrier_all()", context=context, sources=everyone)
            return None
        if way == "pe_quiet":
            self.add("quiet", [pe], f"shmem_ctx_pe_quiet({context}, &(int){{{home}}}, 1)",
                     context=context, target=home)
        else:
            self.add("quiet", [pe], f"shmem_ctx_quiet({context})", context=context)
        return pe

    def order(self, access, successor):
        knower = self.complete(access, successor) if access.open else access.pes[0]
        while knower not in (None, successor.pes[0]):
            to, everyone = self.rng.choice([successor.pes[0], self.rng.randrange(PES)]), [*range(PES)]
            way = self.rng.randrange(6)
            if way == 0:
                self.add("collective", everyone, "shmem_sync_all()", context="none", sources=everyone)
            elif way == 1:
                self.add("collective", everyone, "shmem_long_broadcast(SHMEM_TEAM_WORLD, &word, "
                         f"&word, 1, {knower})", context="none", sources=[knower])
            elif way == 2 and to % 2 == knower % 2:
                half = [to % 2, to % 2 + 2]
                self.add("collective", half, "shmem_long_max_reduce(half, &word, &word, 1)",
                         context="none", sources=half)
            else:
                self.add_flag(knower, to, self.rng.choice(CONTEXTS))
            knower = to

    def remove_one_piece(self):
        piece = self.rng.choice([step.piece for step in self.steps if step.piece] or [-1])
        self.steps = [step for step in self.steps if step.piece != piece]


def source_lines(programs):
    count, pieces = len(programs), max(program.pieces for program in programs) + 1
    lines = ["#include <sched.h>", "#include <shmem.h>",
             f"static long data[{count}][2][{WORDS}], buffers[{count}][{pieces}][2], word;",
             f"static uint64_t flags[{count}][{pieces}];",
             "int main(void) {", "shmem_init();", "int me = shmem_my_pe();",
             "shmem_ctx_t other; shmem_ctx_create(0, &other); shmem_team_t row, half;",
             "shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &half);"]
    for program in programs:
        for step in program.steps:
            lines.append(f"if ({' || '.join(f'me == {pe}' for pe in step.pes)}) {step.code};")
            step.line = len(lines)
        lines.append("shmem_ctx_quiet(other); shmem_barrier_all();")
    return lines + ["shmem_finalize();", "}"]


def judge(programs, text):
    """One access may hide another from the finder, but not every race on a variable."""
    lines = [int(line) for line in re.findall(r"(?:reads|writes) it .*at \w+\.c:(\d+)", text)]
    reported = {frozenset(pair) for pair in zip(lines[::2], lines[1::2])}
    by_variable = {}
    for program in programs:
        for a, b in races(program.steps):
            by_variable.setdefault((program, a.variable), set()).add(frozenset([a.line, b.line]))
    false = reported.difference(*by_variable.values())
    missed = [pairs for pairs in by_variable.values() if not pairs & reported]
    for pair in false:
        print("reported, but ordered: lines", sorted(pair))
    for pairs in missed:
        print("missed: lines", [sorted(pair) for pair in pairs])
    print(f"{len({program for program, _ in by_variable})} of {len(programs)} programs race")
    return bool(false or missed)


def main(action, seed, count, state):
    rng = random.Random(int(seed))
    programs = [Program(rng, number) for number in range(int(count))]
    if state == "broken":
        for program in programs:
            program.remove_one_piece()
    lines = source_lines(programs)
    return print("\n".join(lines)) if action == "write" else judge(programs, sys.stdin.read())


sys.exit(main(*sys.argv[1:]))
