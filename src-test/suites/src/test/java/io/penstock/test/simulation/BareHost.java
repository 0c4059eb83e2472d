package io.penstock.test.simulation;

import io.penstock.Node;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.EndpointOwner;
import io.penstock.internal.endpoint.EndpointSettings;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.Budget;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.node.NodeBuilder;
import io.penstock.internal.node.NodeSettings;

/** What an endpoint needs of a node, without threads or listeners. */
public record BareHost(EndpointSettings endpointSettings, RegionTable regions, Budget budget)
    implements EndpointOwner {
  /** Creates a host with a builder's settings. */
  public static BareHost of(Node.Builder builder, ProgressLoop loop) {
    NodeSettings settings = ((NodeBuilder) builder).settings();
    return new BareHost(
        settings.endpoint(), new RegionTable(loop), new Budget(settings.largeMessageMemory()));
  }

  @Override
  public Node node() {
    throw new UnsupportedOperationException("a bare host has no node");
  }

  @Override
  public void onEnded(Connection connection) {}
}
