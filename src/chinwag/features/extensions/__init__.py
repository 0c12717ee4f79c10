"""Tools that other people wrote: in installed packages, in Limnoria plugins, and on MCP servers."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from chinwag.core.setting import Scope, Words, positive
from chinwag.features.extensions import definitions
from chinwag.features.extensions.functions import PackageTools, PluginTools
from chinwag.features.extensions.servers import Servers, adjusted
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.api.tool import Tool

feature = Feature("Other people's tools")
defined_servers = feature.setting(
    "mcpServers",
    "",
    Scope.GLOBAL,
    "MCP servers, with ; between them. Each is `name = https://host/mcp token=VARIABLE` or "
    "`name = env=VARIABLE command arguments`, where token= and env= are optional.",
    definitions.check,
    private=True,
    runs_programs=True,
)
enabled_servers = feature.setting(
    "mcpServersEnabled", Words(), Scope.CHANNEL_BY_OWNER, "The names of the MCP servers whose tools are offered."
)
read_only = feature.setting(
    "mcpReadOnlyTools",
    Words(),
    Scope.GLOBAL,
    "The MCP tools that change and spend nothing, by name or a pattern with *, such as wiki__search. Any other runs "
    "only if the asker's own lines call for it.",
)
connect_wait = feature.setting(
    "mcpConnectWait", 3.0, Scope.GLOBAL, "Seconds that turns wait for an MCP server's tools before going on without."
)
call_timeout = feature.setting("mcpTimeout", 20, Scope.GLOBAL, "Seconds that an MCP tool may take.", positive)


@feature.toolset
async def package_tools(call: Call) -> Sequence[Tool]:
    return await call.services.state(PackageTools).tools()


@feature.toolset
async def plugin_tools(call: Call) -> Sequence[Tool]:
    return await call.services.state(PluginTools).tools()


@feature.toolset
async def mcp_tools(call: Call) -> Sequence[Tool]:
    servers = call.services.state(Servers)
    servers.define(call.get(defined_servers))
    if not (enabled := call.get(enabled_servers)):
        return ()
    tools = await servers.tools(enabled, call.get(connect_wait), call.get(call_timeout))
    reads = call.get(read_only)
    return [
        adjusted(tool, writes=False) if any(fnmatchcase(tool.name.lower(), word.lower()) for word in reads) else tool
        for tool in tools
    ]
