rule_files: [../../deploy/bridge/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'talkstick_room_up{endpoint="a",room="Attic"}', values: 1 0x20 }
      - { series: 'talkstick_room_up{endpoint="r",room="Restarted"}', values: 1x7 0 1x10 }
      - { series: 'talkstick_audio_state{room="Muted",state="silent"}', values: 1x20 }
      - { series: 'talkstick_audio_state{room="Muted",state="missing"}', values: 0x20 }
      - { series: 'talkstick_audio_state{room="Paused",state="paused"}', values: 1x20 }
      - { series: 'talkstick_audio_state{room="Loose",state="missing"}', values: 1 0 1 0 1 0 1 0 1 0 }
      - { series: 'talkstick_audio_state{room="Loose",state="stalled"}', values: 0 1 0 1 0 1 0 1 0 1 }
      - { series: 'talkstick_dropped_audio_seconds_total{room="Slow"}', values: 0+5x20 }
      - { series: 'talkstick_dropped_audio_seconds_total{room="Once"}', values: 99x20 }
      - { series: talkstick_mqtt_connected, values: 0x20 }
    alert_rule_test:
      - alertname: TalkstickRoomDown
        eval_time: 8m
        exp_alerts:
          - { exp_labels: { endpoint: a, room: Attic }, exp_annotations: { summary: No events from a } }
      - alertname: TalkstickMicrophoneLost
        eval_time: 8m
        exp_alerts:
          - { exp_labels: { room: Loose }, exp_annotations: { summary: Loose has lost its microphone } }
      - alertname: TalkstickDroppingAudio
        eval_time: 8m
        exp_alerts:
          - { exp_labels: { room: Slow }, exp_annotations: { summary: Slow cannot keep up with its audio } }
      - alertname: TalkstickBrokerLost
        eval_time: 8m
        exp_alerts:
          - { exp_annotations: { summary: The bridge cannot reach its MQTT broker } }
      - { alertname: TalkstickNoBridge, eval_time: 8m, exp_alerts: [] }
      - alertname: TalkstickNoBridge
        eval_time: 40m
        exp_alerts:
          - { exp_annotations: { summary: No bridge is being scraped } }
  - name: one of several bridges dies
    interval: 1m
    input_series:
      - { series: 'talkstick_room_up{job="rooms",instance="alive",room="A"}', values: 1x30 }
      - { series: 'talkstick_room_up{job="rooms",instance="alive",room="Old name"}', values: 1x3 stale }
      - { series: 'talkstick_room_up{job="rooms",instance="dead",room="B"}', values: 1x3 stale }
      - { series: 'talkstick_room_up{job="rooms",instance="dead",room="C"}', values: 1x3 stale }
      - { series: 'talkstick_room_up{job="rooms",instance="restarted",room="D"}', values: 1x7 stale _ 1x20 }
      - { series: 'up{job="talkstick",instance="never-started"}', values: 0x30 }
      - { series: 'up{job="printers",instance="printer"}', values: 0x30 }
    alert_rule_test:
      - alertname: TalkstickBridgeDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: rooms, instance: dead }
            exp_annotations: { summary: The bridge at dead does not answer }
          - exp_labels: { job: talkstick, instance: never-started }
            exp_annotations: { summary: The bridge at never-started does not answer }
