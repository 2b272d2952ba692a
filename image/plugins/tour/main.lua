-- A tour of the SDK. Say "tour", or "tour storage".

local stops = require("stops")

local names, seen = {}, { calls = 0, hours = 0, ping = "nobody" }
for name in pairs(stops) do
  names[#names + 1] = name
end
table.sort(names)

local function show()
  sdk.ui.widget({
    id = "tour",
    title = sdk.get_setting("greeting"),
    content = { "Tool calls: " .. seen.calls, "Hours: " .. seen.hours, "Ping from: " .. seen.ping },
    actions = { { id = "reset", label = "Reset" } },
  })
end

local function note(key, value)
  seen[key] = value
  show()
end

local plugin = {}

function plugin.start(sdk)
  -- A tool, for a model or `homeagent plugin call`. The hub checks its arguments.
  sdk.register_tool("tour_visit", {
    description = "Try one part of the plugin SDK.",
    parameters = {
      type = "object",
      properties = { stop = { type = "string", enum = names } },
      required = { "stop" },
    },
    on_demand = true,
  }, function(args)
    return stops[args.stop]()
  end)

  -- Middleware wraps the plugin's own tools.
  sdk.use(function(name, args, next)
    note("calls", seen.calls + 1)
    return next(args)
  end)

  -- Sentences that need no model. What the function returns is the reply.
  sdk.intents.add("tour", { sentences = { "tour [{stop}]" }, slots = { stop = names } }, function(slots)
    if slots.stop then
      return stops[slots.stop]()
    end
    return "Say tour and one of: " .. table.concat(names, ", ") .. "."
  end)

  -- An output channel, which rules can send to. This one writes to the plugin's log.
  sdk.register_output_channel("tour", 1, "The tour's log.", {}, function(message)
    sdk.log("info", "received: " .. message.payload)
  end)

  sdk.events.subscribe("plugin.tour.ping", function(event)
    note("ping", event.payload.from)
  end)
  sdk.cron.add("@every 1h", function()
    note("hours", seen.hours + 1)
  end)
  sdk.ui.on_action(function(widget, action)
    note("calls", 0)
  end)
  sdk.settings.watch(show)
  show()
end

function plugin.stop()
  print("the tour is over") -- whatever a plugin prints goes to its log
end

return plugin
