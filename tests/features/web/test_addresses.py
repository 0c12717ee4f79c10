"""Pure functions only: nothing here opens a socket."""

from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.infra.http.addresses import is_public
from chinwag.infra.http.client import Refused
from chinwag.infra.http.urls import checked

NOT_PUBLIC = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16
169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.19.0.1 224.0.0.1
239.255.255.250 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::8.8.8.8 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1
64:ff9b::a9fe:a9fe 64:ff9b:1::808:808 100::1 2001::1 2001:db8::1 2002:7f00:1:: 2002:808:808:: 2606:4700::5efe:a00:1
2606:4700::1%eth0 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1 ff0e::1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "100.128.0.1", "223.255.255.1", "2606:4700::1111"])
def test_ordinary_addresses_are(address):
    assert is_public(ip_address(address))


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    assert {is_public(IPv6Address(f"{prefix}{address}")) for prefix in ("::ffff:", "64:ff9b::")} == {is_public(address)}


@given(st.ip_addresses())
def test_nothing_that_python_calls_special_is_public(address):
    address = getattr(address, "ipv4_mapped", None) or address
    assert not is_public(address) or (address.is_global and not address.is_multicast)


@pytest.mark.parametrize(
    ("why", "urls"),
    {
        "only open http": ["file:///x", "javascript:alert(1)", "data:text/plain,x", "ftp://a.test/", "//a.test", ""],
        "user name": ["http://me:pw@a.test/", "http://a.test@b.test/", "http://@a.test/"],
        "backslash": ["http://a.test\\@b.test/", "http://a.test/\r\nHost: b", "http://a.test/\0", "http://a\t.test/"],
        r"with \.\.": ["http://a.test/a/../b", "http://a.test/%2e%2E/b", "http://a.test/a%2f..%2fb"],
        "standard way": [f"http://{host}/" for host in ("127.1", "0x7f000001", "0177.0.0.1", "1", "127.0.0.1.")],
        "well-formed": [
            "http://",
            "http://a b/",
            "http://[::1",
            "http://a.test:99999/",
            "http://a..test/",
            "http://[::1%25lo]/",
        ],
        "not for the web": ["http://a.test:25/", "http://a.test:6667/", "https://a.test:0/"],
        "longer than": ["http://a.test/" + "a" * 5000],
    }.items(),
)
def test_unsafe_forms_are_refused_with_the_reason(why, urls):
    for url in urls:
        with pytest.raises(Refused, match=why):
            checked(url)


def test_what_people_type_is_accepted():
    assert str(checked("HTTPS://Bücher.Test/a b?q=..#top")) == "https://xn--bcher-kva.test/a%20b?q=..#top"
    assert checked("http://1password.test.:8080/compare/a...b/@me").path == "/compare/a...b/@me"


PIECES = st.sampled_from([*"/:@[]%.#?\\ -0aé。℀１", "..", "::1", "%2e", "xn--", "0x", "a.test", "127"])


@given(st.lists(PIECES | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_is_refused_or_becomes_one_word_that_passes_again(rest):
    try:
        url = checked(f"http://{rest}")
    except Refused:
        return
    assert str(url).isascii() and len(str(url).split()) == 1
    assert checked(str(url)).raw_host == url.raw_host
