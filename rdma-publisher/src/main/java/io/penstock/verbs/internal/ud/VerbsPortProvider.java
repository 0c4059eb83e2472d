package io.penstock.verbs.internal.ud;

import io.penstock.spi.EventLoop;
import io.penstock.verbs.internal.device.Teardown;
import io.penstock.verbs.internal.link.VerbsDomain;
import java.net.InetSocketAddress;
import java.util.function.Function;

/** A node's connectionless ports on its RDMA devices. */
public final class VerbsPortProvider implements PortProvider {
  private final VerbsDomain domain;

  public VerbsPortProvider(VerbsDomain domain) {
    this.domain = domain;
  }

  @Override
  public Port bindRequests(EventLoop loop, InetSocketAddress address, Events events) {
    return build(
        teardown -> {
          SidrPort port = new SidrPort(loop, address, domain, events, teardown);
          port.listen(0);
          return port;
        });
  }

  @Override
  public QueuePort bindQueues(
      EventLoop loop, InetSocketAddress address, boolean sends, boolean receives, Events events) {
    return build(teardown -> new UdPort(loop, address, domain, sends, receives, events, teardown));
  }

  private static <T> T build(Function<Teardown, T> constructor) {
    Teardown teardown = new Teardown();
    try {
      return constructor.apply(teardown);
    } catch (RuntimeException | Error e) {
      teardown.run();
      throw e;
    }
  }
}
