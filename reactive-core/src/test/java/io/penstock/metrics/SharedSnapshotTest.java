package io.penstock.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.Node;
import io.penstock.NodeStats;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SharedSnapshotTest {
  @AutoClose private final Node node = Node.builder().transports("tcp").build();

  /** A field, because meters hold their node weakly. */
  @SuppressWarnings("FieldCanBeLocal")
  private Node counted;

  private int snapshots;
  private long nanos;

  private NodeStats take() {
    snapshots++;
    return node.stats();
  }

  @Test
  void aMeterThatIsReadAgainOrAfterAPauseGetsANewSnapshot() {
    SharedSnapshot shared = new SharedSnapshot(() -> nanos);
    for (int scrape = 1; scrape <= 3; scrape++) {
      List.of("a", "b", "c").forEach(meter -> shared.read(meter, this::take));
      assertThat(snapshots).isEqualTo(scrape);
    }
    nanos += Duration.ofMillis(101).toNanos();
    shared.read("d", this::take);
    assertThat(snapshots).isEqualTo(4);
  }

  @Test
  void theMetersOfANodeShareOne() {
    counted =
        (Node)
            Proxy.newProxyInstance(
                Node.class.getClassLoader(),
                new Class<?>[] {Node.class},
                (proxy, method, arguments) ->
                    method.getName().equals("stats") ? take() : method.invoke(node, arguments));
    MeterRegistry registry = new SimpleMeterRegistry();
    new PenstockMetrics(counted).bindTo(registry);
    int fewest = Integer.MAX_VALUE;

    // A pause of this thread splits a scrape in two, so the best of several counts.
    for (int scrape = 0; scrape < 10; scrape++) {
      snapshots = 0;
      registry
          .getMeters()
          .forEach(
              meter ->
                  meter
                      .measure()
                      .forEach(measurement -> assertThat(measurement.getValue()).isZero()));
      fewest = snapshots == 0 ? fewest : Math.min(fewest, snapshots);
    }

    assertThat(registry.getMeters()).hasSizeGreaterThan(10);
    assertThat(fewest).isOne();
  }
}
