package io.penstock.internal.message;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.memory.Budget;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.memory.Window;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.transfer.Poster;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.Terms;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An endpoint's message ids, and what they share with its streams. */
public final class Messaging {
  /** Finds the two ends of a stream; null if it has ended, so that its late frames are dropped. */
  public interface StreamLanes {
    @Nullable Inbox inbox(int stream);

    @Nullable SendLane lane(int stream);
  }

  private final Flow flow;
  private final FrameWriter writer;
  private final Poster poster;
  private final Terms own;
  private final Terms peer;
  private final Budget budget;
  private final Window decoderWindow = new Window();
  private final Backlog.Spare spare = new Backlog.Spare();
  private final Staging staging = new Staging();
  private final @Nullable SendLane[] lanes = new SendLane[Frame.FIRST_STREAM];
  private final @Nullable Inbox[] inboxes = new Inbox[Frame.FIRST_STREAM];

  /** Granted memory that is still being filled, by lane. It can outlast its stream. */
  private final Map<Integer, Landing> landings = new HashMap<>();

  private boolean ended;
  private @Nullable PenstockException error;

  public Messaging(
      Flow flow, FrameWriter writer, Poster poster, Terms own, Terms peer, Budget budget) {
    this.flow = flow;
    this.writer = writer;
    this.poster = poster;
    this.own = own;
    this.peer = peer;
    this.budget = budget;
  }

  public Flow flow() {
    return flow;
  }

  public FrameWriter writer() {
    return writer;
  }

  public Terms own() {
    return own;
  }

  public Terms peer() {
    return peer;
  }

  Poster poster() {
    return poster;
  }

  Budget budget() {
    return budget;
  }

  Window decoderWindow() {
    return decoderWindow;
  }

  Backlog.Spare spare() {
    return spare;
  }

  Staging staging() {
    return staging;
  }

  public static boolean isId(int lane) {
    return lane >= 0 && lane < Frame.FIRST_STREAM;
  }

  private static int checked(int id) {
    if (!isId(id)) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, "message id " + id + " is out of range; use 0 to 255");
    }
    return id;
  }

  public SendLane lane(int id) {
    SendLane lane = lanes[checked(id)];
    if (lane == null) {
      lane = new SendLane(this, id, peer.window());
      lanes[id] = lane;
    }
    return lane;
  }

  public Inbox inbox(int id) {
    Inbox inbox = inboxes[checked(id)];
    if (inbox == null) {
      inbox = new Inbox(this, id, own.window(), null);
      inboxes[id] = inbox;
      if (ended) {
        inbox.end(error);
      }
    }
    return inbox;
  }

  public SendLane newStreamLane(int stream) {
    return new SendLane(this, stream, peer.streamWindow());
  }

  public Inbox newStreamInbox(int stream, Inbox.Owner owner) {
    return new Inbox(this, stream, own.streamWindow(), owner);
  }

  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return Cold.flux(
        subscriber ->
            new ValueReader<T>(this, subscriber, decoder, false) {
              @Override
              protected Inbox find() {
                return inbox(id);
              }
            }.open(flow.isDirect()));
  }

  public Mono<Long> receiveInto(int id, Gather scatter) {
    return Cold.mono(
        subscriber ->
            new ScatterReader(flow.loop(), subscriber, () -> inbox(id), scatter)
                .open(flow.isDirect()));
  }

  void grant(Landing landing) {
    if (landings.putIfAbsent(landing.inbox().id(), landing) != null) {
      landing.release();
      throw Frame.violation("a second large message on a lane before the first");
    }
    writer.control(Frame.GRANT, landing.inbox().id(), landing.grant(poster));
  }

  /** Handles a frame of a type from {@link Frame#BEGIN} to {@link Frame#BLOCKED}. */
  public void onFrame(Frame frame, StreamLanes streams) {
    int id = frame.lane();
    int type = frame.type();
    if (type == Frame.CREDIT || type == Frame.GROW || type == Frame.GRANT) {
      SendLane lane = isId(id) ? lane(id) : streams.lane(id);
      if (lane != null) {
        onSenderFrame(frame, lane);
      }
    } else {
      Landing landing = landings.isEmpty() ? null : landings.get(id);
      Inbox inbox = isId(id) ? inbox(id) : streams.inbox(id);
      if (landing != null && type != Frame.BLOCKED) {
        onLandingFrame(frame, landing);
      } else if (inbox != null) {
        onReceiverFrame(frame, inbox);
      }
    }
  }

  private static void onSenderFrame(Frame frame, SendLane lane) {
    switch (frame.type()) {
      case Frame.CREDIT -> lane.onCredit(frame);
      case Frame.GROW -> lane.onGrow(frame);
      default -> lane.onGrant(frame);
    }
  }

  private static void onReceiverFrame(Frame frame, Inbox inbox) {
    switch (frame.type()) {
      case Frame.BEGIN -> inbox.onBegin(frame);
      case Frame.PART -> inbox.onPart(frame);
      case Frame.OFFER -> inbox.onOffer(frame);
      case Frame.WITHDRAW -> inbox.onWithdraw(null);
      case Frame.BLOCKED -> inbox.onBlocked();
      default -> throw Frame.violation("word of a large message that was not granted");
    }
  }

  private void onLandingFrame(Frame frame, Landing landing) {
    switch (frame.type()) {
      case Frame.PART -> landing.append(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0));
      case Frame.LANDED -> landing.landed();
      case Frame.WITHDRAW -> {
        landings.remove(frame.lane());
        landing.release();
        landing.inbox().onWithdraw(landing);
      }
      default -> throw Frame.violation("a new message on a lane before the end of a large one");
    }
    if (landing.isWhole()) {
      landings.remove(frame.lane());
      landing.inbox().onLanded(landing);
    }
  }

  private List<Inbox> openInboxes() {
    return Arrays.stream(inboxes).filter(Objects::nonNull).toList();
  }

  public boolean hasUnread() {
    return openInboxes().stream().anyMatch(Inbox::hasUnread);
  }

  /** Ends every id, now and later, after what has arrived: with an error, or else by completing. */
  public void end(@Nullable PenstockException cause) {
    if (!ended) {
      ended = true;
      error = cause;
      openInboxes().forEach(inbox -> inbox.end(cause));
    }
  }

  /** Ends every id at once, and drops what has arrived. */
  public void discard(PenstockException cause) {
    end(cause);
    openInboxes().forEach(inbox -> inbox.discard(cause));
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    spare.drop();
    decoderWindow.forget();
    staging.trim();
  }

  /** Frees granted memory: all of it, or only what the peer has no address of. */
  public void releaseLandings(boolean all) {
    staging.close();
    for (Iterator<Landing> each = landings.values().iterator(); each.hasNext(); ) {
      Landing landing = each.next();
      if (all || !landing.isExposed()) {
        each.remove();
        landing.release();
      }
    }
  }
}
