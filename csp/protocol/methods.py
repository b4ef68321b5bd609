"""The method table: every call the gateway takes, what it is given, and who may make it."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import ConfigDict, Field

from csp.protocol.approvals import (
    ApprovalRequest,
    ApprovalResult,
    Approvals,
    DecideApproval,
    DecisionResult,
    OneRule,
    RequestApproval,
    Rules,
)
from csp.protocol.context import Carried, ContextReport, GetContext
from csp.protocol.goals import (
    CreateGoal,
    EditPlan,
    Goals,
    GoalSummary,
    GoalView,
    OneGoal,
    PauseGoal,
    ResumeGoal,
    StartGoal,
)
from csp.protocol.lines import Completions, Line, LineResult, PartialLine
from csp.protocol.links import Caller, CreateLink, LoginLink, OpenRooms
from csp.protocol.memory import (
    AddFact,
    Fact,
    Facts,
    LoadSkill,
    ProposeSkill,
    RemoveFact,
    Skills,
    TextResult,
)
from csp.protocol.model import Input, Model, Seq, Short
from csp.protocol.records import AgentRole, Role
from csp.protocol.runs import ListRuns, RunList, TurnTimeouts
from csp.protocol.search import Hits, SearchQuery
from csp.protocol.seat_choice import SeatChoice
from csp.protocol.terminals import GrantTerminal, OrderResult, Peek, PressKeys, Screen
from csp.protocol.timeline import Conversations, PageRequest, TimelinePage
from csp.protocol.tools import CallTool, ListTools, ToolResult, Tools
from csp.protocol.triggers import Triggers, TriggerTestRequest, TriggerTestResult
from csp.protocol.usage import BudgetStatus, GetUsage, SetBudget, UsageReport, UsageUpdate
from csp.protocol.views import (
    MAX_PARTIAL_CHARS,
    MessageView,
    ModeSummary,
    Prompt,
    RoomView,
    RunView,
    SeatState,
    TokenView,
)

P = TypeVar("P", bound=Input)
R = TypeVar("R", bound=Model)

# What a call needs besides a role: nothing; a WebSocket to stream on; or the very
# connection on which the seat's sidecar is attached.
Channel = Literal["any", "stream", "sidecar"]

OWNER: frozenset[Role] = frozenset({"owner"})
AGENTS: frozenset[Role] = frozenset({"agent", "orchestrator"})
CHAIRS: frozenset[Role] = OWNER | {"orchestrator"}
SPEAKERS = OWNER | AGENTS
ONLOOKERS: frozenset[Role] = OWNER | {"viewer"}
ANYONE: frozenset[Role] = SPEAKERS | {"viewer"}

ReplySource = Literal["hook", "transcript", "screen"]


@dataclass(frozen=True)
class Method(Generic[P, R]):
    name: str
    params: type[P]
    result: type[R]
    roles: frozenset[Role]
    summary: str
    channel: Channel = "any"


class Nothing(Input):
    pass


class JournalPosition(Model):
    seq: int


class JsonObject(Model):
    model_config = ConfigDict(extra="allow")


class After(Input):
    after: Seq = 0


class Send(Input):
    content: str
    to: list[Short] = Field(
        default=[], description="Default: the `@names` that lead `content`, else all."
    )
    key: Short | None = Field(
        default=None, description="Sending again with this key stores nothing new."
    )
    urgent: bool = Field(default=False, description="Interrupt and go first. For owners only.")
    answer_wakes: bool = Field(
        default=True, description="Off for an agent that reads the answer itself."
    )
    answers: list[Seq] = Field(default=[], description="Messages submitted to the sender.")
    turn: Seq | None = Field(
        default=None, description="If to all, it is refused unless the sender holds this. 0: none."
    )


class Ask(Input):
    to: Short
    content: str
    timeout: float = Field(default=300, ge=0, le=3000, description="Seconds.")
    key: Short | None = Field(default=None, description="With this key again, it only waits on.")


class Answer(Model):
    seq: int = Field(description="The question's.")
    answer: str | None
    note: str = Field(default="", description="Why there is no answer, and whether one will come.")


class Working(Input):
    note: Short = ""


class Vote(Input):
    choice: Short = Field(description="A proposal's letter, `abstain`, or the word of a decision.")
    reason: str = ""


class ImportedMessage(Input):
    time: float = Field(ge=0, le=2**33, description="Seconds since 1970.")
    sender: Short = Field(validation_alias="from", serialization_alias="from")
    to: list[Short] = Field(description="Empty for everyone.")
    content: str
    key: Short = Field(description="Importing again with this key stores nothing new.")


class Import(Input):
    messages: list[ImportedMessage]


class Imported(Model):
    stored: int


class Sent(Model):
    seq: int
    wakes: list[str]
    choice: SeatChoice | None = Field(default=None, description="If it was sent to `auto`.")


class Text(Input):
    text: str


class OneMessage(Input):
    seq: Seq


class Thread(Model):
    message: MessageView
    replies: list[MessageView]
    head: int = Field(description="The journal's last `seq` when this was read.")


class ListMessages(PageRequest):
    words: Short = Field(default="", description="Each must occur in it, in any letter case.")
    sender: Short | None = Field(default=None, validation_alias="from", serialization_alias="from")
    to: Short | None = None


class Messages(Model):
    messages: list[MessageView] = Field(description="Oldest first.")
    more: bool = Field(description="More match, beyond this page.")
    head: int = Field(description="The journal's last `seq` when this was read.")


class Retry(Input):
    seq: Seq | None = Field(default=None, description="Default: the last message that went wrong.")


class Retried(Model):
    seq: int
    seats: list[str]


class Released(Model):
    released: int


class AddSeat(Input):
    name: Short
    profile: Short
    role: AgentRole = "agent"
    literal: bool = False
    avoid: list[Short] = Field(
        default=[], description="Ids not to take over, even if they are offline."
    )
    returns: bool = Field(default=False, description="Take `name` though a sidecar is expected.")
    via: Literal["ssh"] | None = Field(default=None, description="It runs on another machine.")


class TakeSeat(Input):
    profile: Short = Field(min_length=1)
    literal: bool = False


class Credentials(Model):
    seat: str
    token: str
    id: str = Field(description="Names the token in lists and in the audit trail.")


class OneSeat(Input):
    seat: Short


class Configure(Input):
    seats: list[Short] = Field(default=[], description="Default: all.")
    paused: bool | None = None
    shared: bool | None = None


class Seats(Model):
    seats: list[str]


class CreateToken(Input):
    role: Role = "owner"
    name: Short | None = Field(
        default=None, description="The token's seat. Default: named after the role."
    )
    scopes: list[Short] | None = Field(
        default=None, min_length=1, description="Makes a new token that can do only these."
    )


class Tokens(Model):
    tokens: list[TokenView]


class OneToken(Input):
    id: Short


class OneKey(Input):
    name: Short


class Secret(Model):
    name: str
    value: str


class Watch(Input):
    chat_pane: Short | None = Field(
        default=None, description="Internal: given by the room's chat pane itself."
    )


class Modes(Model):
    modes: list[ModeSummary]


class StartRun(Input):
    mode: Short
    topic: str = ""
    context: str = Field(default="", description="Goes with the topic: a diff, say.")
    options: dict[Short, str] = Field(
        default={}, description="A parameter's value, or the seats of a role such as `agents`."
    )
    source: str | None = Field(default=None, description="The mode's own text. For owners only.")
    attended: bool = Field(default=True, description="A role may fall to the human unasked.")
    patience: TurnTimeouts | None = Field(default=None, description="Default: the room's.")
    folder: str | None = Field(default=None, description="Where commands run. Default: the room's.")
    environment: dict[str, str] | None = Field(
        default=None, description="For its commands. It is not stored, so a restart loses it."
    )
    replaces: bool = Field(default=False, description="End a run that is under way.")
    key: Short | None = Field(default=None, description="With this key again, nothing new starts.")


class RunId(Model):
    run: int | None = Field(description="Null for a mode without steps, such as freeform.")


class OneRun(Input):
    run: Seq | None = Field(default=None, description="Default: the last.")


class EndRun(OneRun):
    reason: Short = ""


class NextTurn(Input):
    seat: Short | None = Field(default=None, description="Default: all who hold the turn.")
    turn: Seq | None = Field(default=None, description="Only if this turn is still open.")


class HeartbeatAck(Input):
    number: int


class GetBriefing(Input):
    is_for_launch: bool = Field(default=False, description="The CLI takes it as a system prompt.")
    lost: Short = Field(default="", description="The conversation that it can no longer resume.")


class Briefing(Model):
    text: str
    roster: list[str]


class Attach(Input):
    sidecar: Short = Field(description="Names one run of a sidecar, across reconnects.")
    pid: int
    pane: Short | None = None
    recovers: bool = Field(default=False, description="It is back in the conversation of a crash.")
    has_replies: bool = Field(
        default=False, description="It hands in an earlier sidecar's, and then attaches again."
    )
    takes_keys: bool = Field(default=False, description="Its keyboard can be lent to an agent.")
    folder: str = Field(default="", max_length=4096, description="In which its program works.")
    risks: list[Short] = Field(default=[], description="What its flags turn off.")


class StateReport(Input):
    state: SeatState
    detail: Short = ""
    evidence: list[Short] = []
    delivery: Short = Field(default="", description="How its messages go in, and why.")
    dialog: ApprovalRequest | None = None
    roster: list[Short] | None = Field(default=None, description="As its next claim will have it.")
    reclaimed: int = Field(default=0, description="The human's key has ended grants up to this.")
    partial: str = Field(default="", max_length=MAX_PARTIAL_CHARS, description="Its reply so far.")
    carries: dict[Carried, Seq] = Field(default={}, description="Bytes of its own in a request.")


class Exit(Input):
    status: int


class Claim(Input):
    roster: list[Short] | None = Field(
        description="Who the CLI was told of. Null: it has nothing that earlier prompts told it."
    )
    rereads: bool = Field(
        default=False, description="The CLI reads its briefing anew for each request."
    )
    outdated: bool = Field(
        default=False, description="It has resumed a conversation, which keeps an older briefing."
    )


class ClaimResult(Model):
    prompt: Prompt | None


class DeliveryProgress(Input):
    messages: list[Seq]
    state: Literal["queued", "submitted", "failed", "unconfirmed", "cancelled"]
    reason: Short = ""


class EndTurn(Input):
    key: Short
    reply: str
    last_lines: int = Field(
        default=0, ge=0, description="How many of its lines follow the last tool call. 0: all."
    )
    source: ReplySource
    messages: list[Seq] = Field(default=[], description="The messages whose prompt began the turn.")
    private: bool = Field(
        default=False, description="The turn belongs to a talk in the CLI's own pane."
    )
    follow_up: bool = Field(default=False, description="The CLI began the turn by itself.")
    interim: bool = Field(default=False, description="A subagent's work is still to be reported.")
    is_note: bool = Field(default=False, description="It is for the human, and the turn goes on.")
    typed: str | None = Field(default=None, description="What the human typed there to begin it.")
    recovered: bool = Field(default=False, description="An earlier sidecar left it behind.")


DISCOVER = Method("rpc.discover", Nothing, JsonObject, ANYONE, "Describe this API as OpenRPC.")
STATUS = Method("room.status", Nothing, RoomView, ANYONE, "Show the room and its seats.")
WATCH = Method(
    "room.watch", Watch, JournalPosition, ANYONE, "Stream `status` whenever it changes.", "stream"
)
LIST_ROOMS = Method("room.list", Nothing, OpenRooms, OWNER, "List the human's other open rooms.")
CONTINUE = Method("room.continue", Nothing, Released, OWNER, "Release what the loop guard holds.")
CLEAR = Method("room.clear", Nothing, JournalPosition, OWNER, "Start anew, and keep the history.")
SUBSCRIBE = Method(
    "journal.subscribe",
    After,
    JournalPosition,
    ANYONE,
    "Stream each `record` after a `seq`.",
    "stream",
)
WAIT = Method(
    "journal.wait", After, JournalPosition, ANYONE, "Return once a record follows a `seq`."
)
LIST_TIMELINE = Method(
    "timeline.list", PageRequest, TimelinePage, ANYONE, "List a page of messages and remarks."
)
FOLLOW = Method(
    "timeline.follow",
    After,
    JournalPosition,
    ANYONE,
    "Stream each `update` after a `seq`.",
    "stream",
)
FOLLOW_REPLIES = Method(
    "reply.follow",
    Nothing,
    JournalPosition,
    ONLOOKERS,
    "Stream the `partials` of replies.",
    "stream",
)
LIST_CONVERSATIONS = Method(
    "conversation.list", Nothing, Conversations, ANYONE, "List the conversations, with titles."
)
ENTER = Method("line.enter", Line, LineResult, OWNER, "Take a line as the chat pane would.")
COMPLETE = Method("line.complete", PartialLine, Completions, OWNER, "Complete a name or a command.")
SEND = Method("message.send", Send, Sent, SPEAKERS, "Store a message and queue it.")
ASK = Method("message.ask", Ask, Answer, SPEAKERS, "Ask one agent, and wait for its answer.")
GET_MESSAGE = Method("message.get", OneMessage, Thread, ANYONE, "Show a message and its replies.")
LIST_MESSAGES = Method(
    "message.list", ListMessages, Messages, ANYONE, "List a page of the messages."
)
IMPORT = Method("message.import", Import, Imported, OWNER, "Add earlier talk to the history.")
RETRY = Method("message.retry", Retry, Retried, OWNER, "Queue again what went wrong.")
LIST_MODES = Method("mode.list", Nothing, Modes, ANYONE, "List the modes that can be run.")
START_RUN = Method("run.start", StartRun, RunId, CHAIRS, "Run a mode.")
LIST_RUNS = Method("run.list", ListRuns, RunList, ANYONE, "List the latest runs.")
GET_RUN = Method("run.get", OneRun, RunView, ANYONE, "Show a run, with its result once it has one.")
END_RUN = Method("run.end", EndRun, RunId, CHAIRS, "End the run, and reveal what is sealed.")
NEXT_TURN = Method("turn.next", NextTurn, Seats, CHAIRS, "Pass over whoever holds the turn.")
WORKING = Method(
    "turn.working", Working, JournalPosition, AGENTS, "Say that an answer takes longer."
)
VOTE = Method("turn.vote", Vote, JournalPosition, AGENTS, "Give the turn's vote or decision.")
CREATE_GOAL = Method("goal.create", CreateGoal, GoalSummary, OWNER, "Have a goal planned.")
LIST_GOALS = Method("goal.list", Nothing, Goals, ANYONE, "List the goals.")
GET_GOAL = Method("goal.get", OneGoal, GoalView, ANYONE, "Show its plan, timeline and result.")
EDIT_PLAN = Method("goal.edit", EditPlan, GoalSummary, OWNER, "Replace its plan.")
START_GOAL = Method("goal.start", StartGoal, GoalSummary, OWNER, "Accept its plan.")
PAUSE_GOAL = Method("goal.pause", PauseGoal, GoalSummary, OWNER, "Let nothing new begin.")
RESUME_GOAL = Method("goal.resume", ResumeGoal, GoalSummary, OWNER, "Let it go on.")
CANCEL_GOAL = Method("goal.cancel", OneGoal, GoalSummary, OWNER, "End it, and keep its branches.")
CHOOSE_SEAT = Method("seat.choose", Text, SeatChoice, SPEAKERS, "Say whom `@auto` would choose.")
LIST_TRIGGERS = Method("trigger.list", Nothing, Triggers, OWNER, "List the triggers.")
TRY_TRIGGER = Method(
    "trigger.test", TriggerTestRequest, TriggerTestResult, OWNER, "Show what one does, or fire it."
)
ADD_SEAT = Method("seat.add", AddSeat, Credentials, OWNER, "Make a seat for a sidecar.")
TAKE_SEAT = Method("seat.take", TakeSeat, JournalPosition, AGENTS, "Start anew in an invited seat.")
REMOVE_SEAT = Method("seat.remove", OneSeat, Seats, OWNER, "Remove a seat and void its token.")
RESTART = Method("seat.restart", OneSeat, Seats, OWNER, "Start again a program that has ended.")
CONFIGURE = Method("seat.configure", Configure, Seats, OWNER, "Pause or share seats.")
FORCE = Method("seat.force", OneSeat, Seats, OWNER, "Deliver once into an unknown screen.")
PEEK = Method("terminal.peek", Peek, Screen, SPEAKERS, "Show a seat's screen.")
PRESS = Method(
    "terminal.press", PressKeys, Screen, SPEAKERS, "Type into a seat, and show its screen."
)
LEND = Method(
    "terminal.grant",
    GrantTerminal,
    JournalPosition,
    OWNER,
    "Let an agent see a seat, or type into it.",
)
LIST_APPROVALS = Method(
    "approval.list", Nothing, Approvals, OWNER, "List what waits for the human."
)
ASK_LEAVE = Method(
    "approval.ask", RequestApproval, ApprovalResult, AGENTS, "Wait for the human to allow it."
)
DECIDE = Method(
    "approval.decide", DecideApproval, DecisionResult, OWNER, "Allow, deny or answer one."
)
LIST_RULES = Method("rule.list", Nothing, Rules, OWNER, "List the rules that answer for the human.")
REVOKE_RULE = Method("rule.revoke", OneRule, Rules, OWNER, "Remove a rule.")
LIST_TOOLS = Method("tool.list", ListTools, Tools, ANYONE, "List the tools that a seat has.")
CALL_TOOL = Method("tool.call", CallTool, ToolResult, SPEAKERS, "Call a tool of a server.")
FIND = Method("search.query", SearchQuery, Hits, ANYONE, "Search history, memory, tools and code.")
REMEMBER = Method("memory.add", AddFact, Fact, SPEAKERS, "Keep a fact in MEMORY.md.")
LIST_FACTS = Method("memory.list", Nothing, Facts, ANYONE, "List the facts in MEMORY.md.")
FORGET = Method("memory.forget", RemoveFact, Fact, OWNER, "Remove a fact.")
PROPOSE = Method(
    "memory.propose", ProposeSkill, TextResult, AGENTS, "Offer the human a persona or a skill."
)
LIST_SKILLS = Method("skill.list", Nothing, Skills, SPEAKERS, "List the skills.")
LOAD_SKILL = Method(
    "skill.get", LoadSkill, TextResult, SPEAKERS, "Load a skill, or one of its files."
)
GET_USAGE = Method("usage.get", GetUsage, UsageReport, ANYONE, "Add up tokens, cost and time.")
SET_BUDGET = Method(
    "budget.set", SetBudget, BudgetStatus, OWNER, "Change the room's budget, or a run's."
)
GET_CONTEXT = Method(
    "context.get", GetContext, ContextReport, OWNER, "Show what CSP adds to a prompt."
)
CREATE_TOKEN = Method("token.create", CreateToken, Credentials, OWNER, "Get a token for the API.")
LIST_TOKENS = Method("token.list", Nothing, Tokens, OWNER, "List the tokens, less their secrets.")
REVOKE_TOKEN = Method("token.revoke", OneToken, Tokens, OWNER, "Void a token.")
CREATE_LINK = Method("link.create", CreateLink, LoginLink, OWNER, "Get a link that signs in once.")
GET_CALLER = Method("caller.get", Nothing, Caller, ANYONE, "Say who calls, and what it may call.")
GET_KEY = Method("key.get", OneKey, Secret, ANYONE, "Fetch the key that the token's scope names.")
BRIEFING = Method("sidecar.briefing", GetBriefing, Briefing, AGENTS, "Get the seat's briefing.")
ATTACH = Method(
    "sidecar.attach", Attach, JournalPosition, AGENTS, "Take the seat, and stream `mail`.", "stream"
)
REPORT = Method(
    "sidecar.report", StateReport, JournalPosition, AGENTS, "Say what the CLI is doing.", "sidecar"
)
CLAIM = Method("sidecar.claim", Claim, ClaimResult, AGENTS, "Take the next prompt.", "sidecar")
PROGRESS = Method(
    "sidecar.progress",
    DeliveryProgress,
    JournalPosition,
    AGENTS,
    "Say what became of a prompt.",
    "sidecar",
)
END_TURN = Method("sidecar.reply", EndTurn, JournalPosition, AGENTS, "Hand in a reply.", "sidecar")
PULSE = Method(
    "sidecar.pulse", HeartbeatAck, JournalPosition, AGENTS, "Answer a heartbeat.", "sidecar"
)
DONE = Method(
    "sidecar.done", OrderResult, JournalPosition, AGENTS, "Say what came of an order.", "sidecar"
)
SPENT = Method(
    "sidecar.spent", UsageUpdate, JournalPosition, AGENTS, "Say what the CLI has used.", "sidecar"
)
EXIT = Method(
    "sidecar.exit", Exit, JournalPosition, AGENTS, "Say that the CLI has ended.", "sidecar"
)

METHODS: dict[str, Method[Any, Any]] = {
    value.name: value for value in list(globals().values()) if isinstance(value, Method)
}
# Only CSP's own programs call these, so they are free to change.
INTERNAL = {name for name in METHODS if name.startswith("sidecar.")}
INTERNAL |= {ADD_SEAT.name, TAKE_SEAT.name, COMPLETE.name}
