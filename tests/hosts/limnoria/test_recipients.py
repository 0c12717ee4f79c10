"""In whichever order the server tells of a nick, a private line is held back once the nick may have changed hands."""

import time
from types import SimpleNamespace

import pytest
from irctokens import tokenise

from chinwag.core.line import Person
from chinwag.hosts.limnoria.sending.recipients import Holder, Recipient, Recipients

WHOIS = [":server 311 bot ann web gateway * :Ann", ":server 330 bot ann ann :is logged in", ":server 318 bot ann :End"]
CHANGES = [
    ":mallory!web@gateway NICK ann",
    ":ann!web@gateway QUIT :bye",
    ":ann!web@gateway ACCOUNT *",
    ":ann!web@gateway ACCOUNT mallory",
    ":ann!web@gateway JOIN #room mallory :Ann",
    ":ann!web@gateway JOIN #room * :Ann",
    "@account=mallory :ann!web@gateway PRIVMSG bot :hello",
]


@pytest.fixture
def recipients():
    """The record of a network on which somebody called ann is in #room with the bot."""
    state = SimpleNamespace(
        supported={},
        capabilities_ack={"account-tag"},
        channels={"#room": SimpleNamespace(users=["ann"])},
        nicksToHostmasks={"ann": "ann!web@gateway"},
        nicksToAccounts={},
    )
    return Recipients(SimpleNamespace(nick="bot", state=state))


def message(raw):
    """A line with the fields of Limnoria's messages. Importing Limnoria would hang a worker of pytest-xdist."""
    line, tags = tokenise(raw), {}
    return SimpleNamespace(
        command=line.command,
        args=tuple(line.params),
        prefix=line.source,
        nick=line.hostmask.nickname,
        server_tags=line.tags or {},
        time=time.time(),
        tag=tags.__setitem__,
        tagged=tags.get,
    )


def ann(account="ann"):
    return Recipient(Person("ann", "web@gateway", account), time.monotonic())


def holder_after(recipients, recipient, *lines):
    """No time passes while the lines are read, so no WHOIS answer among them is too old."""
    now = time.monotonic()
    for line in lines:
        recipients.watch(message(line))
    return recipients.holder(recipient, now)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("position", [1, 2, 3])
def test_a_whois_answer_proves_nothing_after_a_change(recipients, change, position):
    recipient = ann()
    assert holder_after(recipients, recipient, *WHOIS[:position], change, *WHOIS[position:]) is Holder.UNKNOWN
    assert holder_after(recipients, recipient, *WHOIS) is Holder.RECIPIENT


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_ends_a_proof_that_was_just_given(recipients, change):
    recipient = ann()
    assert holder_after(recipients, recipient, *WHOIS) is Holder.RECIPIENT
    recipients.watch(message(change))
    assert recipients.holder(recipient, recipient.proved) is Holder.UNKNOWN


def test_the_askers_own_talk_takes_no_second_whois(recipients):
    talk = ["@account=ann :ann!web@gateway PRIVMSG bot :hello"] * 30
    assert holder_after(recipients, ann(), *WHOIS, *talk) is Holder.RECIPIENT


@pytest.mark.parametrize(
    "noise",
    [
        [":ann!web@gateway JOIN #other", ":ann!web@gateway PART #other"] * 15,
        [f":user{number}!web@gateway QUIT :split" for number in range(5000)],
    ],
    ids=["of the nick", "of others"],
)
def test_many_changes_hide_no_quit(recipients, noise):
    recipient = ann(account="")
    assert holder_after(recipients, recipient) is Holder.RECIPIENT
    lines = ":ann!web@gateway QUIT :bye", ":ann!web@gateway JOIN #room", *noise
    assert holder_after(recipients, recipient, *lines) is not Holder.RECIPIENT
