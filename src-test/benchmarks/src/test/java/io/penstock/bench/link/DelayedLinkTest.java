package io.penstock.bench.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("once")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DelayedLinkTest {
  private static final Duration DELAY = Duration.ofMillis(20);

  private DelayedLink link;
  private Socket client;
  private Socket server;

  @BeforeEach
  void connect() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket listener = new ServerSocket(0, 1, loopback)) {
      link = new DelayedLink(listener.getLocalPort(), DELAY);
      client = new Socket(loopback, link.port());
      server = listener.accept();
    }
  }

  @AfterEach
  void close() throws IOException {
    client.close();
    server.close();
    link.close();
  }

  @Test
  void delaysEachDirection() throws IOException {
    assertThat(timeOfAByte(client, server)).isGreaterThanOrEqualTo(DELAY);
    assertThat(timeOfAByte(server, client)).isGreaterThanOrEqualTo(DELAY);
  }

  @Test
  void carriesMoreThanItHoldsAndThenTheEnd() throws Exception {
    byte[] sent = new byte[40 << 20];
    new Random(1).nextBytes(sent);
    FutureTask<byte[]> received = new FutureTask<>(server.getInputStream()::readAllBytes);
    new Thread(received).start();

    client.getOutputStream().write(sent);
    client.shutdownOutput();

    assertThat(Arrays.mismatch(sent, received.get())).isEqualTo(-1);
  }

  private static Duration timeOfAByte(Socket from, Socket to) throws IOException {
    long start = System.nanoTime();
    from.getOutputStream().write(7);
    assertThat(to.getInputStream().read()).isEqualTo(7);
    return Duration.ofNanos(System.nanoTime() - start);
  }
}
