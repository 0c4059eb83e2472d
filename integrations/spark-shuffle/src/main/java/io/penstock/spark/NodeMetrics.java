package io.penstock.spark;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.penstock.Kind;
import io.penstock.Node;
import java.util.function.LongSupplier;
import org.apache.spark.metrics.source.Source;

/** An executor's counters, as a source for Spark's metrics system. */
final class NodeMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();

  NodeMetrics(BlockServer server) {
    Node node = server.node();
    for (String name : Settings.TRANSPORTS) {
      gauge(name + ".gets", () -> node.stats().traffic(name).operations(Kind.GET));
      gauge(name + ".getBytes", () -> node.stats().traffic(name).bytes(Kind.GET));
    }
    gauge("mappedFiles", server::mappedFiles);
    gauge("regions", () -> node.stats().regions());
  }

  private void gauge(String name, LongSupplier value) {
    registry.register(name, (Gauge<Long>) value::getAsLong);
  }

  @Override
  public String sourceName() {
    return "penstock";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
