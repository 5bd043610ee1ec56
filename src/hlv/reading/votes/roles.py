"""The part that each column plays: as the settings say, and in the form that is printed back."""

from dataclasses import asdict, dataclass, field

from hlv.core.errors import InputError
from hlv.reading.contents import SUMMARY
from hlv.reading.machines import PREFIX, columns_of
from hlv.reading.nested import children, parents
from hlv.reading.options import OFF, Layout, TableOptions, as_list, is_file_name, setting
from hlv.reading.remarks import doubt, note, remedy
from hlv.reading.tables import CellTable, shown
from hlv.reading.tools import Tool, named
from hlv.reading.votes.numbered_columns import voters_beside

ANNOTATOR_ELSEWHERE = "(annotator)"
"""The column that holds annotators whom the file names elsewhere: in objects' keys, or in files' names."""
ROW = "(row)"
"""The column that numbers the rows of a table with neither texts nor ids."""


@dataclass(kw_only=True)
class ColumnRoles:
    """The settings with nothing left open, and columns under their own names."""

    text: list[str]
    label: list[str]
    annotator: str | None = None
    id: list[str]
    split: str | None = None
    groups: list[str]
    annotator_groups: list[str] = field(default_factory=list)
    total: str | None = None
    cluster: str | None = None
    layout: Layout = "long"
    multilabel: bool | None = None
    class_column: str | None = None  # where each row is about one class
    anonymous: bool = False  # a wide table's columns are not people
    classes: list[str] = field(default_factory=list)  # those that exist whether or not anyone chose them
    machines: dict[str, list[str]] = field(default_factory=dict)  # those that have columns, to these

    @property
    def item_columns(self) -> list[str]:
        """Those that describe an item, whoever labelled it."""
        return list(dict.fromkeys(filter(None, [*self.text, *self.id, *self.groups, self.cluster])))

    @property
    def columns(self) -> list[str]:
        single = [self.annotator, self.split, self.total, self.cluster, self.class_column]
        listed = [*self.text, *self.label, *self.id, *self.groups, *self.annotator_groups, *single]
        listed += [column for columns in self.machines.values() for column in columns]
        return list(dict.fromkeys(column for column in listed if column))

    def free(self, table: CellTable) -> list[str]:
        """The columns that play no part, and are no field of one that does."""
        taken = set(self.columns)
        opened = {*self.text, *(own[0] for own in self.machines.values())}
        return [c for c in table.columns if c not in taken and c.rpartition(".")[0] not in opened]


def as_told(table: CellTable, options: TableOptions) -> ColumnRoles:
    def select(name: str) -> list[str]:
        # `type` stands for `type.*`, as it would if the file were JSON.
        given = [[n] if table.find(n) else children(table, n) or [n] for n in as_list(getattr(options, name))]
        return table.select([one for some in given for one in some], f"data.{name}")

    opened = parents(table)
    named_groups = (
        [] if isinstance(options.groups, dict) or is_file_name(options.groups) else select("groups")
    )
    groups = [c for name in named_groups for c in (children(table, name) if name in opened else [name])]
    roles = ColumnRoles(text=select("text"), label=select("label"), id=select("id"), groups=groups)
    roles.multilabel = options.multilabel
    roles.annotator_groups = [] if options.annotator_file else select("annotator_groups")
    for name in ("annotator", "split", "total", "cluster"):
        if len(found := select(name)) == 1:
            setattr(roles, name, found[0])
        elif found and (name != "annotator" or found != voters_beside(table, roles.label)):
            raise InputError(f"data.{name} matches {shown(found)}. Name one column.")
    own = [column.removeprefix(PREFIX) for column in table.columns if column.startswith(PREFIX)]
    own = [name for name in own if PREFIX + name.rpartition(".")[0] not in opened]
    for name in own if options.machines is None else as_list(options.machines):
        if columns := columns_of(table, name):
            roles.machines[name] = columns
    return roles


def check_roles(roles: ColumnRoles, options: TableOptions) -> None:
    misfits = {
        "annotator": roles.annotator and roles.layout != "long",
        "total": roles.total and roles.layout != "counts",
        "annotator_groups": roles.annotator_groups and roles.layout == "wide",
    }
    for name in (name for name, misfit in misfits.items() if misfit):
        traits = " Annotators' traits go in data.annotator_file." if name == "annotator_groups" else ""
        raise InputError(f"A {roles.layout} table has no place for data.{name}. Leave it out.{traits}")
    if twice := [column for column in roles.label if column in (*roles.text, *roles.id, roles.annotator)]:
        raise InputError(f"data.label takes in {twice[0]!r}, which has another part too. Narrow data.label.")
    summaries = [c for c in roles.label if SUMMARY.fullmatch(c) and c not in as_list(options.label)]
    if summaries and roles.layout != "long":
        rest = remedy("if those sum up the votes", label=[c for c in roles.label if c not in summaries])
        doubt(f"data.label takes in {shown(summaries)}.", rest)


def tell(table: CellTable, tool: Tool, roles: ColumnRoles, options: TableOptions) -> None:
    """Say what was detected, as the settings that would fix it."""
    taken = asdict(roles) | ({"annotator": OFF} if roles.anonymous else {})
    taken |= {} if roles.text else {"text": OFF}
    taken = {name: value for name, value in taken.items() if value != ANNOTATOR_ELSEWHERE}
    taken = {name: table.shorthand(v) if isinstance(v, list) else v for name, v in taken.items()}
    guessed = [
        setting(name, value)
        for name, value in taken.items()
        if name not in ("anonymous", "classes", "class_column", "machines") and getattr(options, name) is None
        if value is False or 0 < (len(value) if isinstance(value, list) else bool(value)) <= 50
    ]
    if guessed:
        kind = f"an export of {tool.name}" if tool.name else f"a {roles.layout} table"
        note(f"Read {table.name} as {kind}. To fix what was detected, or to change it:")
        note("  " + " ".join(guessed))
    used = {part for column in roles.columns for part in (column, column.partition(".")[0])}
    inputs = named(table, tool.text) if tool.text else roles.free(table)  # a tool's own columns are known
    if guessed and (unused := [column for column in inputs if column not in used]):
        note(f"Columns not used: {shown(unused)}.")
