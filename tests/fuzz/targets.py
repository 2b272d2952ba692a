from tests.fuzz import archives, broker, peers, plugins, talk, web, wires

TARGETS = {
    "sentences": talk.Sentences,
    "models": talk.ModelStreams,
    "model-loops": talk.ModelLoops,
    "serial": wires.SerialLines,
    "wav": wires.Wav,
    "hermes": wires.Hermes,
    "wyoming": wires.Wyoming,
    "zigbee": broker.Zigbee,
    "discovery": broker.Discovery,
    "templates": broker.Templates,
    "frames": plugins.Frames,
    "shared-memory": plugins.SharedMemory,
    "packages": archives.Packages,
    "backups": archives.Backups,
    "imports": archives.Imports,
    "mcp": peers.McpServer,
    "heads": peers.Heads,
    "routes": web.Routes,
    "rules": web.Rules,
    "tools": web.Tools,
}
