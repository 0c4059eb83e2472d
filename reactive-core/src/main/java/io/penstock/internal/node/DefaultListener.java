package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.net.SocketFile;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A listening socket and its unfinished handshakes, which run on the threads of their future
 * endpoints.
 */
final class DefaultListener implements Listener {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultListener.class);
  private static final int ACCEPTS_PER_POLL = 32;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long FULL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final DefaultNode node;
  private final ProgressLoop loop;
  private final ServerSocket server;
  private final String address;
  private final AcceptQueue arrivals;
  private final Set<Incoming> unfinished = new LinkedHashSet<>();
  private final HandshakePatience patience;
  private volatile boolean draining;
  private final TerminalSignal quiet;
  private EventLoop.@Nullable Handle pause;
  private boolean full;
  private Runnable disown = () -> {};
  private long nextWarningNanos;
  private boolean closed;

  DefaultListener(DefaultNode node, ProgressLoop loop, ServerSocket server) {
    this.node = node;
    this.loop = loop;
    this.server = server;
    address = Addresses.format(server.address());
    arrivals = new AcceptQueue(loop);
    quiet = new TerminalSignal(loop);
    patience =
        new HandshakePatience(node.settings().connectTimeout(), node.settings().maxHandshakes());
    nextWarningNanos = loop.nanoTime();
  }

  void start() {
    disown = node.registry().ownListener(this);
    watch();
  }

  private void watch() {
    server.watch(this::acceptWaiting);
    full = false;
    if (pause != null) {
      pause.cancel();
      pause = null;
    }
  }

  /** Leaves connections in the kernel's queue, where they would wake this thread again at once. */
  private void pause(long nanos) {
    // In this order, and repeated, so that a full heap cannot leave the listener deaf.
    if (pause == null) {
      pause =
          loop.repeat(
              nanos,
              () -> {
                watch();
                return false;
              });
    }
    server.watch(null);
  }

  private boolean hasRoom() {
    return unfinished.size() < node.settings().maxHandshakes();
  }

  private void acceptWaiting() {
    if (arrivals.isFull()) {
      warn(
          "clients wait, because accept() has not taken the endpoints that left messages; request them");
      pause(PAUSE_NANOS);
      return;
    }
    if (!hasRoom()) {
      full = true;
      pause(FULL_PAUSE_NANOS);
      makeRoom();
      return;
    }
    try {
      Socket socket;
      for (int i = 0;
          i < ACCEPTS_PER_POLL && hasRoom() && (socket = server.accept()) != null;
          i++) {
        begin(socket);
      }
    } catch (PenstockException e) {
      warn("cannot accept for now: " + e.getMessage());
      pause(PAUSE_NANOS);
    }
  }

  private void begin(Socket socket) {
    Incoming incoming = null;
    try {
      incoming = new Incoming(node.nextLoop(), socket);
      unfinished.add(incoming);
      incoming.home.enqueue(incoming);
    } catch (OutOfMemoryError e) {
      unfinished.remove(incoming);
      socket.close();
      throw e;
    }
  }

  /**
   * Drops the oldest handshake that has had its chance, if there is one, for a client that waits.
   */
  private void makeRoom() {
    long now = loop.nanoTime();
    for (Incoming incoming : unfinished) {
      long age = now - incoming.acceptedNanos;
      boolean overdue = age >= patience.ampleNanos();
      if (!overdue && age < patience.silentNanos(now)) {
        return;
      }
      if (!incoming.asked && (overdue || !incoming.spoke)) {
        incoming.drop(overdue);
        return;
      }
    }
  }

  private void warn(String text) {
    if (loop.nanoTime() - nextWarningNanos >= 0) {
      nextWarningNanos = loop.nanoTime() + WARNING_GAP_NANOS;
      LOG.warn("{}: {}", this, text);
    } else {
      LOG.debug("{}: {}", this, text);
    }
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public Flux<Endpoint> accept() {
    return arrivals.endpoints();
  }

  @Override
  public void close() {
    loop.enqueueAndWait(this::shut);
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.defer(
        () -> {
          draining = true;
          Set<Connection> all = new HashSet<>(arrivals.open);
          Supplier<List<Connection>> soFar =
              () -> {
                all.addAll(arrivals.open);
                return List.copyOf(all);
              };
          // Once begun, it goes on even if the subscriber leaves.
          return Drain.begin(node, false, soFar.get(), List.of(this), soFar, soFar).cache();
        });
  }

  boolean isAwaited() {
    return arrivals.isAwaited();
  }

  /**
   * Closes, but lets a handshake finish if its peer may have an endpoint already: only an endpoint
   * here can tell that peer that its calls never started. The result completes when no handshake is
   * left, which is at the deadline at the latest.
   */
  Mono<Void> drain(long deadlineNanos) {
    loop.enqueueAndWait(
        () -> {
          stopListening();
          unfinished.forEach(incoming -> incoming.abortUnless(Handshake::hasAccepted));
          loop.schedule(deadlineNanos - loop.nanoTime(), this::shut);
          endIfQuiet();
        });
    return quiet.await();
  }

  void shut() {
    stopListening();
    disown.run();
    unfinished.forEach(incoming -> incoming.abortUnless(handshake -> false));
    endIfQuiet();
  }

  private void stopListening() {
    if (!closed) {
      closed = true;
      unbind(server);
    }
  }

  static void unbind(ServerSocket server) {
    server.close();
    if (server.address() instanceof UnixDomainSocketAddress unix) {
      SocketFile.removeOwn(unix);
    }
  }

  /** Ends a pause that was for lack of room. */
  private void lookAgain() {
    if (full && !closed) {
      watch();
    }
  }

  private void endIfQuiet() {
    if (closed && unfinished.isEmpty()) {
      arrivals.end();
      quiet.open(null);
    }
  }

  @Override
  public String toString() {
    return "Listener[" + address + "]";
  }

  /** An accepted socket, until it has an endpoint. As a task it begins the handshake. */
  private final class Incoming implements Handshake.Outcome, Recovery.Fallible, Recovery.Tenant {
    final ProgressLoop home;
    final long acceptedNanos = loop.nanoTime();

    // These two belong to the listener's thread.
    /** Whether its own thread has been asked to drop it. */
    boolean asked;

    /** Whether its own thread has answered that the peer is not silent. */
    boolean spoke;

    private final String from;
    // Each of these owns the one before.
    private Socket socket;
    private @Nullable Handshake handshake;
    private @Nullable Connection connection;

    Incoming(ProgressLoop home, Socket accepted) {
      this.home = home;
      socket = accepted;
      InetSocketAddress remote = accepted.remoteAddress();
      from = remote == null ? address : Addresses.format(remote);
    }

    @Override
    public void run() {
      home.recovery().add(this);
      socket = home.adopt(socket);
      try {
        handshake =
            new Handshake(
                home, socket, false, from, node.local(), node.connectDeadline(home), this);
      } catch (RuntimeException | Error e) {
        socket.close();
        onFailure(
            new PenstockException(Reason.OUT_OF_RESOURCES, "cannot begin the handshake: " + e, e));
        return;
      }
      handshake.start();
    }

    @Override
    public void onThrown(Throwable error) {
      giveUp(error);
    }

    @Override
    public void onTaskLost(Throwable error) {
      giveUp(error);
    }

    private void giveUp(Throwable error) {
      if (connection != null) {
        connection.endpoint().close();
      } else if (handshake != null) {
        handshake.free();
      } else {
        socket.close();
      }
      onFailure(Errors.ofLibrary("the handshake failed", error));
    }

    void abortUnless(Predicate<Handshake> spared) {
      home.enqueue(
          () -> {
            if (handshake != null && !spared.test(handshake)) {
              handshake.abort(new PenstockException(Reason.CLOSED, "the listener has closed"));
            }
          });
    }

    /** Only its own thread can tell a silent peer from one whose bytes have not been read yet. */
    void drop(boolean overdue) {
      asked = true;
      home.enqueue(
          () -> {
            if (handshake != null && (overdue || handshake.isSilent())) {
              loop.enqueue(() -> patience.onDropped(loop.nanoTime()));
              handshake.abort(
                  new PenstockException(
                      Reason.LIMIT_EXCEEDED,
                      "the listener has its "
                          + node.settings().maxHandshakes()
                          + " unfinished handshakes, and dropped this one for being "
                          + (overdue ? "slow" : "silent")
                          + "; connect again, or raise maxHandshakes there"));
            } else {
              loop.enqueue(this::spare);
            }
          });
    }

    private void spare() {
      asked = false;
      spoke = true;
      lookAgain();
    }

    @Override
    public void beforeGreeting() {
      node.registry().checkRoom();
    }

    @Override
    public void onLink(HandshakeResult result) {
      try {
        connection = new Connection(node, home, result);
        node.open(home, connection);
        arrivals.add(connection);
        if (draining) {
          connection.endpoint().refuseCalls(home.nanoTime()).subscribe();
        }
        loop.enqueue(this::leave);
        home.recovery().remove(this);
      } catch (RuntimeException e) {
        giveUp(e);
      }
    }

    @Override
    public void onFailure(PenstockException cause) {
      loop.enqueue(
          () -> {
            leave();
            String text = "no endpoint for " + from + ": " + cause.getMessage();
            if (cause.reason() == Reason.PEER_LOST || cause.reason() == Reason.CLOSED) {
              LOG.debug("{}: {}", DefaultListener.this, text);
            } else {
              warn(text);
            }
          });
      home.recovery().remove(this);
    }

    private void leave() {
      unfinished.remove(this);
      lookAgain();
      endIfQuiet();
    }
  }
}
