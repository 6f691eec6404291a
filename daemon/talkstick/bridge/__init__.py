"""Many rooms, to Prometheus and MQTT. It is one more subscriber, and gives no commands."""
