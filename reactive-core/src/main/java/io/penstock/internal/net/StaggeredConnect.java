package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Socket;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Connects a socket to one of a host's addresses, as in RFC 8305, section 5. Each attempt has a
 * head start on the next, none is given up for being slow, and the first that connects wins.
 */
public final class StaggeredConnect {
  private static final long HEAD_START_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final EventLoop loop;
  private final Deque<SocketAddress> untried;
  private final Consumer<Socket> onConnected;
  private final Consumer<PenstockException> onFailure;
  private final Set<Socket> connecting = new HashSet<>();
  private final Map<SocketAddress, PenstockException> failures = new LinkedHashMap<>();
  private EventLoop.Handle timer = () -> {};

  /** Prepares the attempts. One of the two callbacks runs, once, unless they are cancelled. */
  public StaggeredConnect(
      EventLoop loop,
      List<SocketAddress> addresses,
      Consumer<Socket> onConnected,
      Consumer<PenstockException> onFailure) {
    this.loop = loop;
    this.onConnected = onConnected;
    this.onFailure = onFailure;
    untried = alternate(addresses);
  }

  /**
   * Lets IPv4 and IPv6 take turns, since what keeps one address silent often keeps its family so.
   */
  private static Deque<SocketAddress> alternate(List<SocketAddress> addresses) {
    Deque<SocketAddress> preferred = new ArrayDeque<>();
    Deque<SocketAddress> others = new ArrayDeque<>();
    for (SocketAddress each : addresses) {
      (isIpv6(each) == isIpv6(addresses.get(0)) ? preferred : others).add(each);
    }
    Deque<SocketAddress> order = new ArrayDeque<>();
    while (order.size() < addresses.size()) {
      Stream.of(preferred.poll(), others.poll()).filter(Objects::nonNull).forEach(order::add);
    }
    return order;
  }

  private static boolean isIpv6(SocketAddress address) {
    return address instanceof InetSocketAddress inet && inet.getAddress() instanceof Inet6Address;
  }

  /** Starts the next attempt, or fails if none is left and none is under way. */
  public void advance() {
    timer.cancel();
    while (!untried.isEmpty()) {
      SocketAddress address = untried.remove();
      try {
        begin(address);
        if (!untried.isEmpty()) {
          timer = loop.schedule(HEAD_START_NANOS, this::advance);
        }
        return;
      } catch (PenstockException e) {
        if (e.reason() == Reason.LIMIT_EXCEEDED) {
          // A Unix listener's queue is full. Over TCP, the kernel would try again by itself.
          untried.add(address);
          timer = loop.schedule(RETRY_NANOS, this::advance);
          return;
        }
        failures.put(address, e);
      }
    }
    if (connecting.isEmpty()) {
      onFailure.accept(failure());
    }
  }

  private void begin(SocketAddress address) {
    Socket socket = loop.connect(address);
    try {
      socket.watch(true, () -> onReady(address, socket));
      connecting.add(socket);
    } catch (PenstockException | OutOfMemoryError e) {
      socket.close();
      throw e;
    }
  }

  private void onReady(SocketAddress address, Socket socket) {
    try {
      if (!socket.finishConnect()) {
        return;
      }
    } catch (PenstockException e) {
      connecting.remove(socket);
      socket.close();
      failures.put(address, e);
      advance();
      return;
    }
    timer.cancel();
    // The winner stays in the set while anything can throw, so that cancel still finds it.
    for (Socket other : connecting) {
      if (other != socket) {
        other.close();
      }
    }
    connecting.clear();
    onConnected.accept(socket);
  }

  private PenstockException failure() {
    PenstockException first = failures.values().iterator().next();
    String causes =
        failures.size() == 1
            ? first.getMessage()
            : failures.entrySet().stream()
                .map(
                    each ->
                        "at "
                            + Addresses.format(each.getKey())
                            + ", "
                            + each.getValue().getMessage())
                .collect(Collectors.joining("; "));
    return new PenstockException(
        first.reason(),
        first.reason() == Reason.CONNECT_FAILED
            ? causes + "; check that a node listens there"
            : causes,
        first.getCause());
  }

  /** Closes the attempts that are under way, and starts no more. */
  public void cancel() {
    timer.cancel();
    connecting.forEach(Socket::close);
    connecting.clear();
  }
}
