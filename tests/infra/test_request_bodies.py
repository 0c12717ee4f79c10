import json

from hypothesis import given
from hypothesis import strategies as st

from chinwag.infra.http.bodies import Fixed, encoded

texts = st.text(st.characters(), max_size=5)
values = st.recursive(st.none() | st.integers() | texts, lambda inner: st.dictionaries(texts, inner, max_size=2))


@given(values | st.dictionaries(texts, values | st.lists(values, max_size=2).map(Fixed), max_size=4))
def test_a_body_with_fixed_lists_is_the_same_json(body):
    assert json.loads(encoded(body)) == json.loads(encoded(body)) == json.loads(json.dumps(body))
