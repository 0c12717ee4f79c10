"""Leaves IRC before the process ends. Importing this does not import Limnoria."""


def quit_irc(reason: str) -> None:
    """Save the settings, send QUIT to every network and close its connection."""
    from supybot import conf, ircmsgs, world

    world.dying = True
    if conf.supybot.flush():
        world.flush()
    for irc in list(world.ircs):
        if irc.driver and irc.driver.connected:
            irc.sendMsg(ircmsgs.quit(reason))
            irc.driver._sendIfMsgs()
        irc._reallyDie()
