import pytest

from csp.gateway.room.messages import routing
from csp.gateway.room.seats import roster
from csp.protocol import limits
from csp.protocol.errors import Limited, Refused
from csp.protocol.records import Notice
from csp.protocol.seats import Configure
from csp.protocol.sidecar import Exit
from csp.protocol.text import MAX_MESSAGE_BYTES
from tests.support.room import PureRoom


@pytest.fixture
def room():
    return PureRoom("ann", "ann-2", "bob")


@pytest.mark.parametrize(
    ("content", "to", "woken", "stored"),
    [
        ("hi", [], ["ann", "ann-2", "bob"], "hi"),
        ("@all hi", [], ["ann", "ann-2", "bob"], "hi"),
        ("@ann-2 hi", [], ["ann-2"], "hi"),
        ("@Bob, @ann: hi", [], ["ann", "bob"], "hi"),
        ("hi @bob", [], ["ann", "ann-2", "bob"], "hi @bob"),
        ("@bob is right", ["ANN", "ann"], ["ann"], "@bob is right"),
        ("a note", ["human"], [], "a note"),
    ],
)
def test_the_human_wakes_those_addressed_or_else_everyone(room, content, to, woken, stored):
    assert room.send(content, to=to).content == stored
    assert room.awake() == woken


@pytest.mark.parametrize(
    ("sender", "params", "cause"),
    [
        ("human", {"content": "@bobb hi"}, "Did you mean bob?"),
        ("human", {"content": "hi", "to": ["ann", "zed"]}, "No seat is called 'zed'"),
        ("human", {"content": " \x1b[0m\n"}, "empty"),
        ("human", {"content": "é" * (MAX_MESSAGE_BYTES // 2 + 1)}, "the limit is 1,048,576"),
        ("ann", {"content": "hi", "urgent": True}, "Only an owner"),
        ("ann", {"content": "hi", "to": ["ann"]}, "to itself"),
        ("ann", {"content": "ls", "to": ["shell"]}, "only the human's direct messages"),
    ],
)
def test_a_refused_message_leaves_no_trace(room, sender, params, cause):
    room.add("shell", literal=True)
    seq = room.state.seq
    with pytest.raises(Refused, match=cause.replace("?", r"\?")):
        room.send(sender=sender, **params)
    assert room.state.seq == seq


def test_a_key_makes_sending_idempotent_for_its_sender(room):
    first = room.send("hi", key="k")
    assert room.send("hi", key="k") == first
    assert room.send("hi", sender="ann", key="k").seq > first.seq
    with pytest.raises(Refused, match="another message"):
        room.send("other", key="k")


def test_a_plain_reply_wakes_nobody(room):
    question = room.send("@ann hi")
    room.turn("ann", "Hello. I could ask @bob.\n> @bob quoted\n```\n@all\n```")
    assert room.awake() == []
    assert room.mark(question, "ann") == ("answered", "")


@pytest.mark.parametrize("answer", ["Fine.", "@ann Fine."])
def test_an_answer_wakes_the_asker_once_and_its_reaction_wakes_nobody(room, answer):
    room.send("@ann go")
    room.turn("ann", "@bob please review")
    assert room.awake() == ["bob"]
    room.turn("bob", answer)
    assert room.awake() == ["ann"]
    assert room.turn("ann", "Thanks.") == f"[from bob] {answer}"
    assert room.awake() == []


def test_an_agent_that_reads_the_answer_itself_is_not_woken_by_it(room):
    room.send("quick question", sender="ann", to=["bob"], answer_wakes=False)
    room.turn("bob", "@ann quick answer")
    assert room.awake() == []


def test_all_leaves_out_the_sender_a_shell_and_a_seat_whose_program_has_exited(room):
    room.add("shell", literal=True)
    room.do(roster.record_exit, room.seat("ann-2"), Exit(status=0))
    room.send("@ann go")
    room.turn("ann", "@all look")
    assert room.awake() == ["bob"]


def test_noop_settles_the_message_and_says_nothing(room):
    room.send("@ann go")
    room.turn("ann", "@bob anything?")
    room.turn("bob", "NOOP")
    assert room.awake() == []
    assert room.log()[-1] == ("ann", "@bob anything?")
    assert (
        room.state.delivery_status(room.records[-1].messages[0], room.seat("bob")).state
        == "answered"
    )


def test_working_keeps_the_question_open_for_the_next_reply(room):
    question = room.send("run them", sender="ann", to=["bob"])
    room.turn("bob", "@working on the tests")
    assert room.mark(question, "bob") == ("submitted", "working: on the tests")
    room.reply("bob", "only for your eyes", private=True)
    assert room.awake() == []
    room.reply("bob", "All green.", messages=[])
    assert room.mark(question, "bob") == ("answered", "")
    assert room.awake() == ["ann"]


def test_a_reply_while_a_subagent_runs_is_posted_and_answers_nothing(room):
    question = room.send("look into it", sender="ann", to=["bob"])
    room.claim("bob")
    room.progress("bob", "submitted")
    room.reply("bob", "I have sent a helper.", interim=True)
    assert room.mark(question, "bob") == ("submitted", "working: a subagent runs")
    assert (room.log()[-1], room.awake()) == (("bob", "I have sent a helper."), [])
    room.reply("bob", "Found it.", messages=[], follow_up=True)
    assert (room.mark(question, "bob"), room.awake()) == (("answered", ""), ["ann"])


def test_a_name_with_a_hyphen_is_never_taken_for_its_start(room):
    room.add("ann")
    assert room.send("@ann-2 hello").wakes == ["ann-2"]
    room.turn("ann-2", "@bob over to you")
    room.turn("bob", "@ann-2, it is done")
    assert room.awake() == ["ann-2"]


def test_a_reply_that_is_handed_in_twice_counts_once(room):
    room.send("@ann go")
    room.claim("ann")
    room.progress("ann", "submitted")
    room.reply("ann", "@bob hi\n@query.log", key="same")
    seq = room.state.seq
    room.reply("ann", "@bob hi\n@query.log", key="same")
    assert room.state.seq == seq


def test_of_a_private_answer_only_the_commands_are_posted(room):
    room.reply("ann", "secret", private=True, typed="my secret")
    room.reply("ann", "secret\n@bob one\ntwo", private=True, typed="my secret")
    assert room.log() == [("ann", "@bob one\ntwo")]
    assert "secret" not in str(room.records)


def test_what_a_private_answer_makes_of_the_log_stays_private(room):
    room.reply("ann", "@query.log", private=True, typed="what did they say?")
    assert room.turn("ann", "secret summary") == "[from csp] No messages match."
    assert "secret" not in str(room.records)


def test_sharing_posts_both_sides_and_wakes_nobody(room):
    room.do(roster.configure, Configure(seats=["ann"], shared=True))
    room.reply("ann", "the answer", private=True, typed="the question")
    assert room.log() == [("human", "the question"), ("ann", "the answer")]
    assert room.awake() == []
    room.send("@ann next")
    assert room.claim("ann").text == "[from human] next"


def test_the_human_hears_of_an_address_that_missed(room):
    room.send("@ann go")
    room.turn("ann", "@bobb look\n@send.zed hi\n@param x is no address")
    notices = [record.text for record in room.records if isinstance(record, Notice)]
    assert notices == [
        "ann addressed @bobb, who is not here. Did you mean @bob?",
        "ann addressed @zed, who is not here.",
    ]


def chatter(room):
    """Let the agents address each other for as long as they are woken. Count their turns."""
    turns = 0
    while awake := room.awake():
        room.turn(awake[0], "@all thanks")
        turns += 1
        assert turns < 100
    return turns


@pytest.mark.parametrize("release", [routing.resume, None], ids=["continue", "next message"])
def test_the_loop_guard_holds_and_does_not_drop(release):
    room = PureRoom("ann", "bob")
    room.send("@ann go")
    assert chatter(room) == 1 + 8
    (held,) = (room.state.message(seq) for seq in room.state.guarded)
    assert room.mark(held, "bob")[1].startswith("loop guard: 8 hops")

    room.do(release) if release else room.send("a note", to=["human"])
    assert chatter(room) == 8
    assert room.mark(held, "bob") == ("answered", "")


def test_the_loop_guard_also_bounds_queries_and_direct_sends():
    room = PureRoom("ann", "bob", hops=2)
    room.send("@ann go")
    for _ in range(3):
        room.turn("ann", "@query.log")
    room.send("psst", sender="ann", to=["bob"])
    assert room.awake() == []


def test_asking_through_a_pane_counts_as_a_message_from_the_human():
    room = PureRoom("ann", "bob", hops=2)
    for _ in range(3):
        room.reply("ann", "@bob well?", private=True, typed="ask bob")
        room.turn("bob", "Yes.")
        room.turn("ann", "He says yes.")
    assert not room.state.guarded


def test_greeting_the_human_in_private_posts_nothing(room):
    room.reply("ann", "@human the secret", private=True, typed="what is it?")
    assert "secret" not in str(room.records)


def test_a_private_query_is_kept_apart_from_the_rooms_messages(room):
    promised = room.send("@ann run them")
    room.turn("ann", "@working")
    room.reply("ann", "@query.log", private=True, typed="what did they say?")
    room.send("@ann next")
    assert "next" not in room.turn("ann", "secret summary")
    assert "secret" not in str(room.records)
    assert room.mark(promised, "ann")[0] == "submitted"


def test_a_follow_up_is_the_rooms_only_if_the_room_was_promised_one(room):
    room.reply("ann", "secret", private=True, follow_up=True)
    room.send("@ann run them")
    room.turn("ann", "@working")
    room.reply("ann", "All green.", private=True, follow_up=True)
    assert room.log() == [("human", "run them"), ("ann", "All green.")]


def test_the_asker_gets_the_answer_that_follows_a_query_and_not_its_filler(room):
    room.send("why?", sender="ann", to=["bob"])
    room.turn("bob", "Let me read the history.\n@query.log 50")
    assert room.awake() == ["bob"]
    room.turn("bob", "Because.")
    assert room.turn("ann", "I see.").endswith("[from bob] Because.")


def test_a_full_queue_refuses_agents_before_it_refuses_the_human():
    room = PureRoom("ann", "bob")
    room.report("bob", "offline")
    for _ in range(limits.MAX_WAITING):
        room.send("more", to=["bob"])
    with pytest.raises(Limited, match="1,000 messages wait for bob"):
        room.send("and mine", sender="ann", to=["bob"])
    for _ in range(limits.MAX_WAITING_FOR_OWNERS - limits.MAX_WAITING):
        room.send("more", to=["bob"])
    with pytest.raises(Limited, match="10,000 messages wait for bob"):
        room.send("to all", to=["bob"])
    assert room.awake() == ["bob"]
    assert room.send("to all").wakes == ["ann"]
