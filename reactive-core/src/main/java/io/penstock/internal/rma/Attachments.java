package io.penstock.internal.rma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Lifetime;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Promise;
import io.penstock.internal.sys.Mapping;
import io.penstock.internal.sys.MemoryFile;
import io.penstock.internal.wire.Failure;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** The peer's regions that one endpoint is attached to, or has asked for, by handle. */
public final class Attachments {
  static final int MAX_OPEN = 1 << 16;

  private static final Logger LOG = LoggerFactory.getLogger(Attachments.class);

  private final Flow flow;
  private final FrameWriter writer;
  private final Link link;
  private final Map<Integer, Attaching> asked = new HashMap<>();
  private final Map<Integer, Attachment> open = new HashMap<>();
  private int lastHandle;

  public Attachments(Flow flow, FrameWriter writer, Link link) {
    this.flow = flow;
    this.writer = writer;
    this.link = link;
  }

  public Mono<RemoteRegion> attach(long key) {
    return Cold.mono(subscriber -> new Attaching(subscriber, key).open(flow.isDirect()));
  }

  /** Handles {@link Frame#ATTACHED}, {@link Frame#REFUSED} and {@link Frame#REVOKE}. */
  public void onFrame(Frame frame) {
    if (frame.type() == Frame.REVOKE) {
      Attachment revoked = open.get(frame.lane());
      if (revoked != null) {
        revoked.shut("its owner");
      }
      return;
    }
    Attaching attaching = asked.get(frame.lane());
    if (attaching == null) {
      throw Frame.violation("an answer to an attach that nobody asked for");
    }
    if (frame.type() == Frame.REFUSED) {
      attaching.abort(Failure.read(frame));
    } else {
      Export export = Export.read(frame);
      Attachment attachment =
          new Attachment(
              this, flow, frame.lane(), export, export.has(Export.MAPPABLE) ? map(export) : null);
      open.put(frame.lane(), attachment);
      attaching.attached(attachment);
    }
    asked.remove(frame.lane());
  }

  /**
   * Maps a shared region. Without descriptors or addresses for it, it is reached like any other.
   */
  private @Nullable Mapping map(Export export) {
    int descriptor = link.takeShared();
    if (descriptor < 0) {
      return null;
    }
    MemoryFile file = MemoryFile.adopt(descriptor, export.size());
    try (file) {
      return file.map(!export.has(Export.READ_ONLY));
    } catch (PenstockException e) {
      LOG.debug("cannot map a shared region", e);
      return null;
    }
  }

  void detach(Attachment attachment) {
    attachment.unmap();
    if (open.remove(attachment.handle, attachment)) {
      writer.control(Frame.DETACH, attachment.handle);
    }
  }

  /** Lets go of all, for an endpoint whose work has ended. */
  public void close() {
    open.values().forEach(Attachment::unmap);
    open.clear();
    asked.clear();
  }

  private final class Attaching extends Promise<RemoteRegion> implements Lifetime.Activity {
    private final long key;
    private @Nullable Attachment result;
    private boolean unwanted;

    Attaching(CoreSubscriber<? super RemoteRegion> subscriber, long key) {
      super(flow.loop(), subscriber);
      this.key = key;
    }

    @Override
    protected void start() {
      try {
        writer.checkNotCongested();
        if (asked.size() + open.size() == MAX_OPEN) {
          throw new PenstockException(
              Reason.LIMIT_EXCEEDED,
              "this endpoint is attached to "
                  + MAX_OPEN
                  + " regions, which is the most; close those that are no longer used");
        }
        flow.lifetime().begin(this);
      } catch (PenstockException e) {
        settle(null, e);
        return;
      }
      do {
        lastHandle++;
      } while (asked.containsKey(lastHandle) || open.containsKey(lastHandle));
      asked.put(lastHandle, this);
      writer.control(Frame.ATTACH, lastHandle, key);
    }

    void attached(Attachment attachment) {
      flow.lifetime().end(this);
      result = attachment;
      if (unwanted) {
        attachment.close();
      } else {
        settle(attachment, null);
      }
    }

    @Override
    public void abort(PenstockException cause) {
      stop();
      settle(null, cause);
    }

    @Override
    protected void stop() {
      unwanted = true;
      flow.lifetime().end(this);
      if (result != null && emitted() == 0) {
        result.close();
      }
    }
  }
}
