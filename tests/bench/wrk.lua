-- Sends one POST over and over, and checks each reply. Its last line is: right, wrong, seconds.
local path, expected_status, expected_text, prefix, sent
right, wrong = 0, 0

function init(args)
  path, wrk.method, wrk.body = args[1], "POST", args[2]
  expected_status, expected_text = tonumber(args[3]), args[4]
  wrk.headers["Content-Type"] = "application/json"
  prefix, sent = os.time() .. "-", 0
  local pause_ms = tonumber(args[5])
  if pause_ms > 0 then
    delay = function() return pause_ms end
  end
end

function request()
  sent = sent + 1
  return wrk.format(nil, path:format(prefix .. sent))
end

function response(status, _, body)
  if status == expected_status and body:find(expected_text, 1, true) then
    right = right + 1
  else
    if wrong == 0 then print(status, body) end
    wrong = wrong + 1
  end
end

local worker

function setup(thread)
  worker = thread
end

function done(summary)
  print(worker:get("right"), worker:get("wrong"), summary.duration / 1e6)
end
