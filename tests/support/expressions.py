"""The expressions of GitHub Actions: what stands in `${{ }}` and after `if:`."""

import json
import re

TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[!=]=|[\w-]+|\S")
EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}", re.S)
LITERALS = {"true": True, "false": False, "null": None}
STATUS_FUNCTIONS = re.compile(r"\b(success|failure|cancelled|always)\(")


def text(value):
    assert not isinstance(value, (list, dict)), f"{value} would become a word such as Array"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def truthy(value):
    return isinstance(value, (list, dict)) or bool(value)


FUNCTIONS = {
    "fromJSON": json.loads,
    "contains": lambda whole, part: part.lower() in text(whole).lower(),
    "startsWith": lambda whole, part: text(whole).lower().startswith(part.lower()),
    "format": lambda pattern, *values: pattern.format(*map(text, values)),
    "join": lambda values, separator: separator.join(map(text, values)),
    "always": lambda: True,
    "cancelled": lambda: False,
}


class Filtered(list):
    """What `.*` gives: a further name applies to each item."""


def member(value, name):
    if name == "*":
        return Filtered(value)
    if isinstance(value, Filtered):
        return Filtered(item[name] for item in value if name in item)
    return value[name] if isinstance(value, list) else (value or {}).get(name)


class Parser:
    """Each method reads one rule, and returns a function that computes its value."""

    def __init__(self, expression, contexts):
        self.tokens = [*TOKEN.findall(expression), "end"]
        self.contexts = {**FUNCTIONS, **contexts}

    def take(self, token):
        return self.tokens[0] == token and self.tokens.pop(0)

    def either(self):
        left = self.both()
        right = self.take("||") and self.either()
        return (lambda: value if truthy(value := left()) else right()) if right else left

    def both(self):
        left = self.comparison()
        right = self.take("&&") and self.both()
        return (lambda: right() if truthy(value := left()) else value) if right else left

    def comparison(self):
        left = self.operand()
        operator = self.take("==") or self.take("!=")
        if not operator:
            return left
        right = self.operand()
        return lambda: (text(left()).lower() == text(right()).lower()) == (operator == "==")

    def operand(self):
        if self.take("!"):
            inner = self.operand()
            return lambda: not truthy(inner())
        first, names = self.atom(), []
        while opener := self.take(".") or self.take("["):
            name = self.tokens.pop(0)
            names.append(int(name) if opener == "[" and self.take("]") else name)

        def compute():
            value = first()
            for name in names:
                value = member(value, name)
            return value

        return compute

    def atom(self):
        token = self.tokens.pop(0)
        if token == "(":
            inner = self.either()
            assert self.take(")")
            return inner
        if token[0] == "'":
            return lambda: token[1:-1].replace("''", "'")
        if token.isdigit() or token in LITERALS:
            return lambda: json.loads(token)
        named, arguments = self.contexts[token], []
        if not self.take("("):
            return lambda: named
        while not self.take(")"):
            arguments.append(self.either())
            self.take(",")
        return lambda: named(*(argument() for argument in arguments))


def evaluate(expression, contexts):
    parser = Parser(expression, contexts)
    compute = parser.either()
    assert parser.tokens == ["end"], expression
    return compute()


def expand(value, contexts):
    """A value of a workflow's file. One that is a single expression keeps that one's type."""
    if isinstance(value, dict):
        return {key: expand(one, contexts) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    pieces = EMBEDDED.split(value)
    if len(pieces) == 3 and not pieces[0] + pieces[2]:
        return evaluate(pieces[1], contexts)
    return EMBEDDED.sub(lambda match: text(evaluate(match[1], contexts)), value)


def texts(values, contexts):
    return {key: text(value) for key, value in expand(values, contexts).items()}


def holds(item, contexts):
    """Whether a job or a step runs. `contexts` has `success` and `failure`."""
    condition = item.get("if", "true").strip().removeprefix("${{").removesuffix("}}")
    implied = "" if STATUS_FUNCTIONS.search(condition) else "success() && "
    return truthy(evaluate(f"{implied}({condition})", contexts))
