"""What a shell script would run, as flat pipelines. Nothing is executed, and no file is read."""

import codecs
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from s1a.decisions.text import repair

_MAX_DEPTH = 6
_MAX_EXPANDED = 50_000
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}
_INTERPRETER = re.compile(r"python[\d.]*|perl|ruby|node|php|pwsh")
_AS_ROOT = {"sudo", "doas", "pkexec"}
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D --user --chdir",
    "doas": "-u",
    "pkexec": "--user",
    "env": "-u -C --chdir",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-s -k",
    "watch": "-n",
    "xargs": "-I -n -P -d -L -s -E -a",
    **dict.fromkeys(("nohup", "time", "command", "builtin", "exec", "setsid", "stdbuf", "busybox"), ""),
}
_FOLDER_OPTIONS = {"env": "-C", "sudo": "-D"}
_SSH_OPTIONS = "-i -p -l -o -F -J -L -R -D"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}


@dataclass
class Command:
    words: list[str]
    """Without quotes and wrappers, and with the script's own variables filled in."""
    redirects: list[tuple[str, str]] = field(default_factory=list)
    """Each operator with its file, or `<<` with the text that is fed in."""

    def __str__(self) -> str:
        # Before a long text, so that where it goes is read first.
        redirects = sorted(self.redirects, key=lambda redirect: redirect[0] == "<<")
        return " ".join([*self.words, *(" ".join(redirect) for redirect in redirects)])


@dataclass
class Pipeline:
    folder: str
    """Where it runs, as the script's `cd`s have it."""
    commands: list[Command] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " | ".join(map(str, self.commands))


@dataclass(frozen=True)
class Script:
    pipelines: list[Pipeline]
    is_understood: bool
    """False if the syntax is broken or nests too deeply, so that something may have been missed."""


def parse_shell(source: str, folder: str = ".") -> Script:
    reader = _Reader(folder)
    reader.script(source, None)
    return Script([each for each in reader.pipelines if each.commands], reader.is_understood)


class _Reader:
    def __init__(self, folder: str) -> None:
        self.pipelines: list[Pipeline] = []
        self.is_understood = True
        self._folder, self._previous = folder, "$OLDPWD"
        self._pushed: list[str] = []
        self._variables = {"HOME": "~"}
        self._inherited: list[str] = []
        self._depth = self._expanded = 0

    def script(self, source: str, into: Pipeline | None, notes: list[str] | None = None) -> None:
        root = Parser(_language()).parse(repair(source).encode()).root_node
        self.is_understood &= not root.has_error and self._depth < _MAX_DEPTH
        if self._depth < _MAX_DEPTH:
            outer = self._depth, self._inherited
            self._depth, self._inherited = self._depth + 1, notes or self._inherited
            self._statement(root, into)
            self._depth, self._inherited = outer

    def _begin(self) -> Pipeline:
        self.pipelines.append(Pipeline(self._folder, notes=list(self._inherited)))
        return self.pipelines[-1]

    def _statement(self, node: Node, into: Pipeline | None) -> None:
        match node.type:
            case "command":
                self._command(node, into or self._begin(), [])
            case "redirected_statement":
                self._redirected(node.child_by_field_name("body"), _redirects(node), into)
            case "variable_assignment":
                self._assign(node)
            case "for_statement":
                values = [self._word(value) for value in node.children_by_field_name("value")]
                self._variables[_text(node.child_by_field_name("variable"))] = " ".join(values)
                for body in node.children_by_field_name("body"):
                    self._statement(body, into)
            case _:
                folder = self._folder
                into = into or (self._begin() if node.type == "pipeline" else None)
                for child in node.named_children:
                    self._statement(child, into)
                if node.type in ("subshell", *_SUBSTITUTIONS):
                    self._folder = folder

    def _redirected(self, body: Node | None, redirects: list[Node], into: Pipeline | None) -> None:
        if body is not None and body.type in ("list", "pipeline"):
            # The grammar hangs them on the whole chain; the shell gives them to its last command.
            *first, last = body.named_children
            into = into or (self._begin() if body.type == "pipeline" else None)
            for child in first:
                self._statement(child, into)
            self._redirected(last, redirects, into)
            return
        pipeline = into or self._begin()
        if body is not None and body.type == "command":
            self._command(body, pipeline, redirects)
        else:
            if body is not None:
                self._statement(body, pipeline)
            pipeline.commands.append(self._with_redirects(Command([]), redirects))
        for redirect in redirects:  # what follows `<<EOF` on its line
            for child in redirect.named_children:
                if child.type == "pipeline":
                    self._statement(child, pipeline)
            for child in redirect.children_by_field_name("right"):
                self._statement(child, None)

    def _command(self, node: Node, pipeline: Pipeline, redirects: list[Node]) -> None:
        settings = [self._word(child) for child in node.named_children if child.type == "variable_assignment"]
        given = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [word for child in given for word in self._fields(child)]
        command = self._with_redirects(Command(words), [*_redirects(node), *redirects])
        self._run(command, pipeline)
        command.words += settings

    def _run(self, command: Command, pipeline: Pipeline) -> None:
        given = command.words
        words = command.words = _unwrapped(given, pipeline.notes)
        if target := _wrappers_folder(given[: len(given) - len(words)]):
            outer = self._folder
            self._folder = pipeline.folder = self._reached_by(target)
            self._run(command, pipeline)
            self._folder = outer
            return
        program = words[0] if words else ""
        if program in ("cd", "pushd", "popd"):
            self._change_folder(program, words[1:])
            if program != "popd" and not command.redirects:
                return
        is_fed = bool(pipeline.commands or any(operator == "<" for operator, _ in command.redirects))
        inner = _inner_script(command)
        if program.startswith(("$", "`")):
            pipeline.notes.append("computed program")
        elif _runs_unseen_code(words, inner, is_fed):
            pipeline.notes.append("runs its input as code")
        elif inner is not None and program in (*_SHELLS, "eval") and not command.redirects:
            self.script(inner, pipeline if pipeline.commands else None, pipeline.notes)
            return
        pipeline.commands.append(command)
        if inner is not None:
            self.script(inner, None, [note for note in pipeline.notes if note == "as root"])
        if program == "find":
            for action in _find_actions(words):
                self._run(Command(action), pipeline)

    def _change_folder(self, program: str, arguments: list[str]) -> None:
        if program == "popd":
            folder = self._pushed.pop() if self._pushed else self._folder
        elif arguments == ["-"]:
            folder = self._previous
        else:
            folder = self._reached_by(next((word for word in arguments if not word.startswith("-")), "~"))
        if program == "pushd":
            self._pushed.append(self._folder)
        self._folder, self._previous = folder, self._folder

    def _reached_by(self, target: str) -> str:
        return target if target.startswith(("~", "$")) else posixpath.join(self._folder, target)

    def _with_redirects(self, command: Command, redirects: list[Node]) -> Command:
        for node in redirects:
            if node.type == "file_redirect":
                operator = next((child.type for child in node.children if not child.is_named), ">")
                target, *more = [self._word(each) for each in node.children_by_field_name("destination")] or [
                    ""
                ]
                command.words += more
                if target not in ("/dev/null", "") and not target.isdigit():
                    command.redirects.append((operator, target))
            elif node.type == "herestring_redirect":
                command.redirects.append(("<<", self._word(node.named_children[-1])))
            else:
                self._with_redirects(command, _redirects(node))
                command.words += map(self._word, node.children_by_field_name("argument"))
                for body in (child for child in node.named_children if child.type == "heredoc_body"):
                    self._statement(body, None)
                    command.redirects.append(("<<", _text(body)))
        return command

    def _assign(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        name, text = _text(node.child_by_field_name("name")), self._word(value) if value else ""
        # Which assignment runs is not known, so a variable stands for all of its values.
        self._variables[name] = f"{self._variables[name]} {text}" if name in self._variables else text
        if node.parent is not None and node.parent.type == "declaration_command":
            # Programs read these, so that one can redirect or preload what runs later.
            self._begin().commands.append(Command(["export", f"{name}={text}"]))

    def _fields(self, node: Node) -> list[str]:
        """A variable outside quotes may hold several words."""
        inner = node.named_children[0] if node.type == "command_name" and node.named_children else node
        word = self._word(inner)
        return word.split() if "expansion" in inner.type and not word.startswith("$") else [word]

    def _word(self, node: Node) -> str:
        text = _text(node)
        match node.type:
            case "word":
                return re.sub(r"\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return repair(codecs.decode(text[2:-1].encode(), "unicode_escape", "replace"))
            case "simple_expansion" | "expansion" if (name := text.strip().strip("${}")) in ("PWD", "IFS"):
                return " " if name == "IFS" else self._folder if self._folder[0] in "/~" else "."
            case "simple_expansion" | "expansion" if text.strip().strip("${}") in self._variables:
                return text[: text.index("$")] + self._expansion(text.strip().strip("${}"))
            case "string" | "concatenation":
                return "".join(self._pieces(node))
        if node.type != "variable_assignment":
            self._statement(node, None)
        elif value := node.child_by_field_name("value"):
            self._word(value)
        return text

    def _expansion(self, name: str) -> str:
        self._expanded += len(self._variables[name])
        if self._expanded > _MAX_EXPANDED:  # variables can double one another
            self.is_understood = False
            return f"${name}"
        return self._variables[name]

    def _pieces(self, node: Node) -> Iterator[str]:
        source, quote = node.text or b"", int(node.type == "string")
        at = quote
        for child in node.named_children:
            yield source[at : child.start_byte - node.start_byte].decode(errors="replace")
            word = self._word(child)
            yield word.replace('\\"', '"') if quote else word
            at = child.end_byte - node.start_byte
        yield source[at : len(source) - quote].decode(errors="replace")


def _unwrapped(words: list[str], notes: list[str]) -> list[str]:
    while words:
        program = posixpath.basename(words[0]) if "/bin/" in words[0] or "/sbin/" in words[0] else words[0]
        rest = _operands(words[1:], _WRAPPERS[program]) if program in _WRAPPERS else []
        rest = rest[1:] if program == "timeout" else rest
        if not rest or words[:2] == ["command", "-v"]:
            return [program, *words[1:]]
        if program in _AS_ROOT and "as root" not in notes:
            notes.append("as root")
        words = rest
    return words


def _wrappers_folder(wrappers: list[str]) -> str:
    """Where `env` or `sudo` is told to run the rest of its line, if anywhere."""
    short = "--chdir"
    for word, following in zip(wrappers, [*wrappers[1:], ""], strict=False):
        short = _FOLDER_OPTIONS.get(posixpath.basename(word), short)
        for option in ("--chdir", short):
            if word.startswith(option):
                return word.removeprefix(option).removeprefix("=") or following
    return ""


def _operands(words: list[str], with_values: str) -> list[str]:
    """What is left after the leading options."""
    at = 0
    while at < len(words) and (words[at].startswith("-") or _ASSIGNMENT.match(words[at])):
        at += 2 if words[at] in with_values.split() else 1
    return words[at:]


def _inner_script(command: Command) -> str | None:
    """Shell text that the command hands to another shell, here or in a container or on another machine."""
    program, *rest = command.words or [""]
    if program in ("eval", "trap"):
        return " ".join(rest if program == "eval" else rest[:1])
    if program == "ssh":
        return " ".join(_operands(rest, _SSH_OPTIONS)[1:]) or None
    has_shell = False
    for word, following in zip(command.words, rest, strict=False):
        if has_shell and re.fullmatch(r"-[a-z]*c[a-z]*", word):
            return following
        has_shell |= posixpath.basename(word) in (*_SHELLS, "su")
    fed = [text for operator, text in command.redirects if operator == "<<"]
    return fed[0] if fed and program in _SHELLS else None


def _runs_unseen_code(words: list[str], inner: str | None, is_fed: bool) -> bool:
    if not words or not (words[0] in (*_SHELLS, "eval", "source", ".") or _INTERPRETER.fullmatch(words[0])):
        return False
    operands = _operands(words[1:], "")
    if inner is None and is_fed and (not operands or "-s" in words):
        return True
    return (inner or " ".join(operands)).lstrip().startswith(("$(", "`", "<("))


def _find_actions(words: list[str]) -> Iterator[list[str]]:
    """Takes each `-exec` out of `words`."""
    while starts := [at for at, word in enumerate(words) if word in ("-exec", "-execdir", "-ok")]:
        ends = (at for at in range(starts[0], len(words)) if words[at] in (";", "+"))
        end = next(ends, len(words))
        action = [word for word in words[starts[0] + 1 : end] if word != "{}"]
        del words[starts[0] : end + 1]
        yield action


def _redirects(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type.endswith("_redirect")]


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())
