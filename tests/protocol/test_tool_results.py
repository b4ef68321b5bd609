"""What a model is shown of a tool's result."""

import pytest

from csp.protocol.tools import ToolResult


def result(*texts, structured=None):
    blocks = [{"type": "text", "text": text} for text in texts]
    return ToolResult(content=blocks, structured=structured)


@pytest.mark.parametrize(
    ("block", "text"),
    [
        (
            {"type": "resource", "resource": {"uri": "repo://a.py", "text": "x = 1"}},
            "[resource, repo://a.py]\nx = 1",
        ),
        (
            {"type": "image", "mimeType": "image/png", "data": "AAAA"},
            "[image, image/png: not shown]",
        ),
        (
            {"type": "resource_link", "uri": "repo://b", "name": "b"},
            "[resource_link, repo://b, b]",
        ),
    ],
)
def test_a_block_that_is_not_plain_text_is_labelled_and_its_bytes_are_left_out(block, text):
    assert ToolResult(content=[block]).text == text


@pytest.mark.parametrize(
    ("texts", "structured"),
    [
        (["sunny"], {"result": "sunny"}),
        (["Oslo", "Rome"], {"result": ["Oslo", "Rome"]}),
        (['{"low":1,"high":9}'], {"low": 1, "high": 9}),
        (['{"id": 1}', '{"id": 2}'], {"result": [{"id": 1}, {"id": 2}]}),
    ],
)
def test_structured_content_that_the_blocks_repeat_is_shown_once(texts, structured):
    assert result(*texts, structured=structured).text == "\n".join(texts)


@pytest.mark.parametrize("summary", ["Found two.", '{"id": 1}', "[" * 100_000], ids=range(3))
def test_structured_content_that_says_more_follows_the_blocks(summary):
    assert result(summary, structured={"ids": [1, 2]}).text == summary + '\n{"ids": [1, 2]}'


def test_structured_content_alone_is_the_whole_text():
    assert result(structured={"city": "Tromsø"}).text == '{"city": "Tromsø"}'
