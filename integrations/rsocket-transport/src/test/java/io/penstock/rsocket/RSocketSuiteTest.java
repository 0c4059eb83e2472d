package io.penstock.rsocket;

import io.netty.util.ResourceLeakDetector;
import io.penstock.Node;
import io.rsocket.test.TransportTest;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** rsocket-java's own suite for transports, which checks after each test that no buffer leaked. */
@Tag("slow")
@Tag("once")
class RSocketSuiteTest {
  private static ResourceLeakDetector.Level levelBefore;

  /** The suite tracks every buffer, but only from this level on. */
  @BeforeAll
  static void trackLeaks() {
    levelBefore = ResourceLeakDetector.getLevel();
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.ADVANCED);
  }

  @AfterAll
  static void restoreLevel() {
    ResourceLeakDetector.setLevel(levelBefore);
  }

  enum Feature {
    PLAIN,
    FRAGMENTATION,
    RESUMPTION
  }

  abstract static class Suite implements TransportTest {
    private final String transport;
    private final Feature feature;
    private Node server;
    private Node client;
    private TransportPair<String, PenstockServer> pair;

    Suite(String transport, Feature feature) {
      this.transport = transport;
      this.feature = feature;
    }

    @BeforeEach
    void connect() {
      server = Node.builder().transports(transport).build();
      client = Node.builder().transports(transport).build();
      pair =
          new TransportPair<>(
              () -> "127.0.0.1:0",
              (unused, bound, allocator) ->
                  PenstockClientTransport.create(client, bound.address()).allocator(allocator),
              (address, allocator) ->
                  PenstockServerTransport.create(server, address).allocator(allocator),
              feature == Feature.FRAGMENTATION,
              feature == Feature.RESUMPTION);
    }

    @AfterEach
    @Override
    public void close() {
      try {
        TransportTest.super.close();
      } finally {
        client.close();
        server.close();
      }
    }

    @Test
    @Tag("long")
    @Override
    public void requestChannel256() {
      TransportTest.super.requestChannel256();
    }

    @Test
    @Tag("long")
    @Override
    public void requestChannel200_000() {
      TransportTest.super.requestChannel200_000();
    }

    @Override
    public Duration getTimeout() {
      return Duration.ofMinutes(5);
    }

    @Override
    public TransportPair<String, PenstockServer> getTransportPair() {
      return pair;
    }
  }

  @Nested
  class Cma extends Suite {
    Cma() {
      super("cma", Feature.PLAIN);
    }
  }

  @Nested
  class CmaFragmented extends Suite {
    CmaFragmented() {
      super("cma", Feature.FRAGMENTATION);
    }
  }

  @Nested
  class CmaResumed extends Suite {
    CmaResumed() {
      super("cma", Feature.RESUMPTION);
    }
  }

  @Nested
  class Tcp extends Suite {
    Tcp() {
      super("tcp", Feature.PLAIN);
    }
  }

  @Nested
  class TcpFragmented extends Suite {
    TcpFragmented() {
      super("tcp", Feature.FRAGMENTATION);
    }
  }

  @Nested
  class TcpResumed extends Suite {
    TcpResumed() {
      super("tcp", Feature.RESUMPTION);
    }
  }
}
