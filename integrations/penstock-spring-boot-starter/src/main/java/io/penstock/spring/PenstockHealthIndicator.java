package io.penstock.spring;

import io.penstock.Node;
import io.penstock.call.Client;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Up while the node is open and each client has an endpoint that takes calls. It sends nothing. */
final class PenstockHealthIndicator implements HealthIndicator {
  private final Node node;
  private final Map<String, Client> clients;
  private volatile boolean closed;

  PenstockHealthIndicator(Node node, Map<String, Client> clients) {
    this.node = node;
    this.clients = clients;
    node.onClose().onErrorComplete().subscribe(null, null, () -> closed = true);
  }

  @Override
  public Health health() {
    if (closed) {
      return Health.down().withDetail("problem", "the node has closed").build();
    }
    Health.Builder health = Health.up().withDetail("endpoints", node.stats().endpoints());
    Map<String, List<String>> connected = new TreeMap<>();
    List<String> unreachable = new ArrayList<>();
    clients.forEach(
        (name, client) -> {
          List<String> endpoints =
              client.endpoints().stream()
                  .map(each -> each.remoteAddress() + " over " + each.transport())
                  .toList();
          connected.put(name, endpoints);
          if (endpoints.isEmpty()) {
            unreachable.add(name);
          }
        });
    if (!unreachable.isEmpty()) {
      health.down().withDetail("problem", "no connection to " + String.join(", ", unreachable));
    }
    return health.withDetail("clients", connected).build();
  }
}
