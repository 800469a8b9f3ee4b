"""The rules of detect-secrets, through its plugins' `analyze_string`.

That method only matches text; it is `verify` that would ask a vendor, and nothing calls it.
Importing the package takes longer than a whole write, so it is asked only about likely values.
"""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from detect_secrets.plugins.base import BasePlugin


def knows_token(word: str) -> bool:
    """Some plugins yield only a part of what they match, so they are given one word at a time."""
    return any(any(plugin.analyze_string(word)) for plugin in _vendors())


def passwords_in(line: str) -> list[str]:
    from detect_secrets.plugins.keyword import KeywordDetector

    return list(KeywordDetector().analyze_string(line))


@cache
def _vendors() -> list[BasePlugin]:
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        gitlab_token,
        openai,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
        twilio,
    )

    return [
        aws.AWSKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        gitlab_token.GitLabTokenDetector(),
        openai.OpenAIDetector(),
        pypi_token.PypiTokenDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        telegram_token.TelegramBotTokenDetector(),
        twilio.TwilioKeyDetector(),
    ]
