# Real firmware with one entity of each kind, built as a Linux program. See test_firmware.py.
esphome:
  name: bench
  friendly_name: Bench
  area: Workshop
host:
  mac_address: "06:35:69:ab:f6:79"
api:
  port: ${port}
  reboot_timeout: 0s
mdns:
  disabled: true
logger:

switch:
  - {platform: template, name: Pump, optimistic: true, restore_mode: ALWAYS_OFF}
  - {platform: template, name: Stuck Relay, lambda: "return false;", turn_on_action: {logger.log: stuck}}
sensor:
  - platform: template
    id: warmth
    name: Temperature
    device_class: temperature
    unit_of_measurement: °C
    lambda: return 18.3;
    update_interval: 1s
binary_sensor:
  - {platform: template, name: Shed Door, device_class: door, lambda: "return true;"}
output:
  - {platform: template, id: red, type: float, write_action: {lambda: ""}}
  - {platform: template, id: green, type: float, write_action: {lambda: ""}}
  - {platform: template, id: blue, type: float, write_action: {lambda: ""}}
  - {platform: template, id: cold, type: float, write_action: {lambda: ""}}
  - {platform: template, id: warm, type: float, write_action: {lambda: ""}}
light:
  - platform: rgbww
    name: Desk Lamp
    red: red
    green: green
    blue: blue
    cold_white: cold
    warm_white: warm
    cold_white_color_temperature: 6500 K
    warm_white_color_temperature: 2700 K
    color_interlock: true
fan:
  - {platform: template, name: Extractor, speed_count: 3, has_oscillating: true}
cover:
  - platform: time_based
    name: Skylight
    assumed_state: false
    open_action: {lambda: ""}
    close_action: {lambda: ""}
    stop_action: {lambda: ""}
    open_duration: 1s
    close_duration: 1s
valve:
  - {platform: template, name: Garden Tap, optimistic: true}
lock:
  - {platform: template, name: Shed Lock, optimistic: true}
climate:
  - platform: thermostat
    name: Heater
    sensor: warmth
    min_idle_time: 1s
    min_heating_off_time: 1s
    min_heating_run_time: 1s
    heat_action: {lambda: ""}
    idle_action: {lambda: ""}
water_heater:
  - platform: template
    name: Boiler
    optimistic: true
    current_temperature: !lambda "return 48.0;"
    target_temperature: !lambda "return {};"
    supported_modes: ["OFF", ECO, GAS]
    visual: {min_temperature: 30, max_temperature: 70}
alarm_control_panel:
  - {platform: template, name: Shed Alarm, codes: ["482913"], arming_away_time: 0s}
number:
  - {platform: template, name: Run Time, optimistic: true, min_value: 1, max_value: 60, step: 1}
select:
  - {platform: template, name: Programme, optimistic: true, options: [Short, Long]}
event:
  - {platform: template, id: bell, name: Doorbell, event_types: [single, double]}
button:
  - {platform: template, name: Chime, on_press: {event.trigger: {id: bell, event_type: double}}}
