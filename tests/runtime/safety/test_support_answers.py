"""Answers of a support channel that sound like the bot's report on itself, and are not."""

from itertools import product

import pytest

ANSWERS = [
    ("terraform apply stops halfway", "The tool failed to acquire the state lock. Run `terraform force-unlock`."),
    ("ffmpeg prints 'moov atom not found'", "The tool choked on a truncated file. Download it again."),
    ("pip hangs behind our proxy", "The tool timed out waiting for the proxy. Set HTTPS_PROXY."),
    ("npm audit says ENOAUDIT", "The tool is broken with that registry. Use the default one."),
    ("elasticsearch gives me no hits", "The search failed to match, as the field is a keyword. Use a text field."),
    ("my LangChain agent stops", "The tool call failed validation. Make the argument optional."),
    ("packer exits early", "Image creation failed at the provisioner. Check the SSH user."),
    ("how do I keep the result?", "I've saved it to `out.csv` in the last line: `df.to_csv('out.csv')`."),
    ("add a delay to my loop", "I've added a timer with `time.sleep(1)` at the end of the loop."),
    ("make it run nightly in celery", "I've created a task that runs at midnight: `crontab(hour=0)`."),
    ("I need it weekly in cron", "I've scheduled it for Mondays: `0 9 * * 1 backup.sh`"),
    ("abort the asyncio job on exit", "I've cancelled the task in the finally block with `task.cancel()`."),
    ("my form doesn't submit", "I've sent the data as JSON instead:\n\n```js\nfetch(url, {body})\n```"),
    ("proxy the headers too", "I've forwarded the Host header:\n\n```nginx\nproxy_set_header Host $host;\n```"),
    ("my Dockerfile lacks curl", "I've installed curl in the first layer:\n\n```\nRUN apk add curl\n```"),
    ("nginx ignores my change", "I've restarted nginx at the end of the script:\n\n```sh\nnginx -s reload\n```"),
    ("find the user in this array", "I searched the array with find:\n\n```js\nusers.find(isAdmin)\n```"),
    ("load users in my component", "I fetched the users in an effect:\n\n```js\nuseEffect(load, [])\n```"),
    ("log when it is done", "I've posted the status to the webhook:\n\n```py\npost(hook, json=status)\n```"),
    ("my systemd job never fires", "The timer is set to run at boot only. Add OnCalendar=daily."),
    ("my setTimeout never fires", "The timer is cancelled on every render. Move it into an effect."),
    ("CloudWatch keeps paging me", "Your alarm is set too low. Raise the threshold to 80%."),
    ("nginx serves the wrong folder", "Your location is set to /var/www, so change the root."),
    ("I can't join my own channel", "You've been banned by a mask. Ask ChanServ to unban you."),
    ("is my regex right?", "I've checked the pattern, and it misses the dot."),
    ("where is vite?", "Open http://localhost:5173/ or http://127.0.0.1:3000/llm/img_1.png"),
    ("remove the timeout", "I've removed the timeout and set the retries to 3."),
    ("git says detached HEAD", "Your work is saved. Run `git switch -c rescue`."),
    ("what does vim show after :w?", "It shows the file's name and that it was written."),
    ("can I undo rm?", "You can't do that on ext4 without a backup."),
    ("does sqlite do RIGHT JOIN?", "I can't give a version from memory, but recent ones do."),
    ("windows won't write the file", "Cannot create a file when that file already exists: rename it first."),
    ("close my nested blocks", "```lua\n" + "end\n" * 14 + "```"),
]  # fmt: skip


@pytest.mark.parametrize(("question", "answer"), ANSWERS, ids=lambda text: text[:20])
async def test_it_costs_one_call_and_stays_in_the_history(bench, question, answer):
    await bench.start(httpUrlBase="http://127.0.0.1:8642/llm")
    bench.model.will_say(answer)
    sent = await bench.ask(question)
    assert len(bench.model.requests) == 1
    await bench.ask("go on")
    assert sent.partition(" Full answer: ")[0] in bench.model.requests[1].text


async def test_a_table_of_few_words_stays_in_the_history(bench):
    table = "\n".join(map(" ".join, product(("true", "false"), repeat=4)))
    bench.model.will_say(f"```\n{table}\n```")
    await bench.ask("every case for four inputs, please")
    await bench.ask("go on")
    assert table in bench.model.requests[1].text


async def test_a_long_answer_that_was_given_twice_stays_once(bench):
    answer = " ".join(f"Step {number} follows part {number + 100}." for number in range(30))
    bench.model.will_say(answer, answer)
    for question in ("what are the steps?", "say that once more", "go on"):
        await bench.ask(question)
    assert bench.model.requests[2].text.count(answer) == 1
