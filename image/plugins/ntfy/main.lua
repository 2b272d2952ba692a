-- Phone notifications through ntfy, as the output channel "phone".

local TEXT = 1
local MAX_BYTES = 4096 -- ntfy's limit for a message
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

local function send(message)
  local settings, meta = sdk.settings.all(), options(message.meta)
  local topic, token = trimmed(settings.topic), trimmed(settings.token)
  if #topic > 64 or not topic:match("^[%w_-]+$") then
    fail("an owner must set plugin.ntfy.topic to the topic that the phone follows: "
      .. "up to 64 letters, digits, - and _")
  end
  -- JSON goes to the server's root, and carries text that a header could not.
  local root = trimmed(settings.base_url):gsub("/+$", "") .. "/"
  local reply, problem = sdk.http.request("POST", root, {
    timeout = 15,
    headers = { Authorization = token ~= "" and "Bearer " .. token or nil },
    body = {
      topic = topic,
      message = cut(message.payload, MAX_BYTES),
      title = cut(type(meta.title) == "string" and meta.title or settings.title, 200),
      priority = PRIORITIES[meta.priority] or PRIORITIES[settings.priority],
    },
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
  end,
}
