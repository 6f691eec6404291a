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
      - { alertname: TalkstickBridgeDown, eval_time: 8m, exp_alerts: [] }
      - alertname: TalkstickBridgeDown
        eval_time: 40m
        exp_alerts:
          - { exp_annotations: { summary: No bridge is being scraped } }
