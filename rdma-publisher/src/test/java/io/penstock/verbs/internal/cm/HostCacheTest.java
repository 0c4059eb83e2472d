package io.penstock.verbs.internal.cm;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class HostCacheTest {
  private long nanos;
  private final HostCache<String> cache = new HostCache<>(Duration.ofNanos(100), () -> nanos);

  private static InetAddress host(int number) throws UnknownHostException {
    return InetAddress.getByAddress(ByteBuffer.allocate(4).putInt(number).array());
  }

  @Test
  void anEntryLastsForItsAgeHoweverOftenItIsRead() throws UnknownHostException {
    cache.put(host(1), "down");
    nanos = 99;
    assertThat(cache.get(host(1))).isEqualTo("down");
    assertThat(cache.get(host(2))).isNull();
    nanos = 100;
    assertThat(cache.get(host(1))).isNull();
  }

  @Test
  void theOldestEntryMakesRoom() throws UnknownHostException {
    for (int number = 0; number < HostCache.CAPACITY; number++) {
      cache.put(host(number), "first");
    }
    cache.put(host(0), "again");
    cache.put(host(-1), "one more");
    assertThat(cache.get(host(0))).isEqualTo("again");
    assertThat(cache.get(host(1))).isNull();
    assertThat(cache.get(host(2))).isEqualTo("first");
  }
}
