"""A module for each thing that people do with the bot. A new one is added to this list, and nowhere else."""

from chinwag.features import (
    ask,
    bridge,
    calculator,
    extensions,
    forget,
    instruct,
    irc,
    more,
    usage,
    weather,
    web,
    when,
    words,
)

FEATURES = (
    ask.feature,
    more.feature,
    forget.feature,
    instruct.feature,
    usage.feature,
    web.feature,
    calculator.feature,
    weather.feature,
    irc.feature,
    words.feature,
    when.feature,
    bridge.feature,
    extensions.feature,
)
