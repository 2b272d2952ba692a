-- Phone notifications through ntfy: a way out for alerts, and the output channel "phone".

local TEXT = 1
local MAX_MESSAGE_BYTES = 4095 -- ntfy takes one of 4,096 for a file
local MAX_JSON_BYTES = 8000 -- it reads 8,192
local TOPIC_RULE = "up to 64 letters, digits, - and _"
local URGENCIES = { urgent = "high", emergency = "urgent" }
local PRIORITIES = { min = 1, low = 2, default = 3, high = 4, urgent = 5 }

local function fail(problem)
  error(problem, 0) -- with no file and line
end

local function trimmed(text)
  return (text:match("%S.*") or ""):match(".*%S") or ""
end

-- Never in the middle of a UTF-8 character.
local function cut(text, most)
  if #text <= most then
    return text
  end
  return (text:sub(1, most - 2):gsub("[%z\1-\127\194-\244][\128-\191]*$", "")) .. "…"
end

-- `meta` is JSON text, as in {"title": "Leak", "priority": "urgent"}.
local function options(meta)
  local given = sdk.json.decode(meta or "{}")
  return type(given) == "table" and given or {}
end

local function is_topic(text)
  return #text <= 64 and text:match("^[%w_-]+$")
end

local function publish(topic, text, title, priority)
  local settings = sdk.settings.all()
  local token = trimmed(settings.token)
  if not is_topic(topic) then
    fail("an owner must set plugin.ntfy.topic to the topic that the phone follows: " .. TOPIC_RULE)
  end
  local body = {
    topic = topic,
    message = cut(text, MAX_MESSAGE_BYTES),
    title = cut(title or settings.title, 200),
    priority = PRIORITIES[priority] or PRIORITIES[settings.priority],
  }
  while #sdk.json.encode(body) > MAX_JSON_BYTES do -- quotes and line ends grow in JSON
    body.message = cut(body.message, #body.message - 200)
  end
  -- JSON goes to the server's root, and carries text that a header could not.
  local root = trimmed(settings.base_url):gsub("/+$", "") .. "/"
  local reply, problem = sdk.http.request("POST", root, {
    timeout = 10,
    headers = { Authorization = token ~= "" and "Bearer " .. token or nil },
    body = body,
  })
  if not reply then
    fail("ntfy cannot be reached: " .. problem)
  elseif reply.status == 401 or reply.status == 403 then
    fail("ntfy refused: an owner must set plugin.ntfy.token to one that may write to the topic")
  end
  local answer = options(reply.body:sub(1, 65536))
  if reply.status ~= 200 then
    local cause = type(answer.error) == "string" and cut(answer.error, 200):gsub("%c", " ") or ""
    fail(trimmed("ntfy answered " .. reply.status .. " " .. cause))
  elseif answer.event ~= "message" then
    fail("the reply is not ntfy's: check plugin.ntfy.base_url")
  end
end

local function send(message)
  local meta = options(message.meta)
  local title = type(meta.title) == "string" and meta.title or nil
  publish(trimmed(sdk.settings.all().topic), message.payload, title, meta.priority)
end

-- An alert's address is a person's own topic, or empty for the one in the settings.
local function send_alert(alert)
  local topic = trimmed(sdk.settings.all().topic)
  if alert.address ~= "" then
    if not is_topic(alert.address) then
      return { gone = "a topic is " .. TOPIC_RULE }
    elseif alert.address == topic then
      return { gone = "that topic is the hub's own, so choose another" }
    end
    topic = alert.address
  end
  publish(topic, alert.text, alert.title ~= "" and alert.title or nil, URGENCIES[alert.urgency])
end

local function offer()
  local settings = sdk.settings.all()
  local readers = settings.shared and "household" or "owner"
  sdk.alerts.carry({
    label = "ntfy",
    shared = trimmed(settings.topic) ~= "" and readers or "",
    link = "address",
    help = "Follow a topic of your own in the ntfy app, and give it here. Whoever knows it can read it.",
  }, send_alert)
end

-- What a plugin tells the household unasked, such as a memo's reminder.
local function forward(event)
  local said = event.payload
  if said.follow_up and said.route == "plugin" and sdk.settings.all().announcements then
    send({ payload = said.content })
  end
end

return {
  start = function()
    local about = "A notification on the household's phones. meta may be JSON with a title and "
      .. "a priority (low, high, urgent)."
    sdk.register_output_channel("phone", TEXT, about, { role = "member" }, send)
    sdk.events.subscribe("agent_output", forward)
    sdk.settings.watch(offer)
    offer()
  end,
}
