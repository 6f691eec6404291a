# Prometheus rules for `talkstick bridge`. A muted microphone and a paused room are people's choice, and no fault.
groups:
  - name: talkstick
    rules:
      - alert: TalkstickRoomDown
        expr: talkstick_room_up == 0
        for: 5m
        annotations:
          summary: "No events from {{ $labels.endpoint }}"
      - alert: TalkstickMicrophoneLost
        # Summed, so that going from one of the two states to the other does not restart the wait.
        expr: sum without (state) (talkstick_audio_state{state=~"missing|stalled"}) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.room }} has lost its microphone"
      - alert: TalkstickDroppingAudio
        expr: increase(talkstick_dropped_audio_seconds_total[15m]) > 10
        annotations:
          summary: "{{ $labels.room }} cannot keep up with its audio"
      - alert: TalkstickBrokerLost
        expr: talkstick_mqtt_connected == 0
        for: 5m
        annotations:
          summary: "The bridge cannot reach its MQTT broker"
      - alert: TalkstickBridgeDown
        # A bridge is a target with "talkstick" in its job's name, or one that gave rooms in the last day.
        expr: |
          group by (job, instance) (up{job=~".*talkstick.*"} or last_over_time(talkstick_room_up[1d]))
          unless on (job, instance) talkstick_room_up
        for: 5m
        annotations:
          summary: "The bridge at {{ $labels.instance }} does not answer"
      - alert: TalkstickNoBridge
        expr: absent(talkstick_room_up)
        for: 5m
        annotations:
          summary: "No bridge is being scraped"
