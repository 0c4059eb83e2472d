package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** How the handler of one call is reached, and what the peer is told if it fails. */
final class Invocation {
  final AnswerMetadata answer;
  private final IncomingCall<?, ?> owner;
  private final CallSettings settings;
  private final DefaultCall call;
  private final Context context;

  /** The call as the last interceptor passed it on, which may happen on any thread. */
  private volatile @Nullable DefaultCall passedOn;

  private @Nullable PenstockException undecodable;

  Invocation(IncomingCall<?, ?> owner, RouteTable.Route<?, ?> route, EncodedMetadata metadata) {
    this.owner = owner;
    CallTable table = owner.table;
    settings = table.settings();
    answer = new AnswerMetadata(table.context, owner.id());
    call =
        new DefaultCall(
            table.endpoint(), route.name(), route.type(), metadata, owner.deadline(), answer);
    context = Context.of(Call.class, call, IncomingCall.class, owner);
  }

  /** Returns whether a handler needs {@link #invoke}, and cannot simply be called. */
  static boolean isIndirect(CallSettings settings) {
    return !settings.incoming().isEmpty() || Hooks.isAutomaticContextPropagationEnabled();
  }

  static <A, O> Publisher<? extends O> apply(
      BiFunction<Endpoint, A, ? extends Publisher<? extends O>> handler,
      Endpoint endpoint,
      A argument) {
    return requireNonNull(handler.apply(endpoint, argument), "the handler returned null");
  }

  /** Returns the context of the handler's result. */
  Context context() {
    return context;
  }

  /** Returns a handler's result, behind the interceptors. It may throw what the handler does. */
  <A, O> Publisher<? extends O> invoke(
      BiFunction<Endpoint, A, ? extends Publisher<? extends O>> handler, A argument) {
    if (!isIndirect(settings)) {
      return apply(handler, call.endpoint(), argument);
    }
    Runnable closeLoans = owner.table.context.loans.retained.closerOf(requireNonNull(argument));
    AtomicBoolean taken = new AtomicBoolean();
    InterceptorChain<O> chain =
        chain(
            InterceptorChain.<O>defer(
                    () ->
                        taken.getAndSet(true)
                            ? Flux.empty()
                            : Invocation.<A, O>apply(handler, call.endpoint(), argument))
                .contextWrite(outer -> outer.put(BlockingCalls.CLOSE_LOANS, closeLoans)));
    // A request that no handler gets was decoded all the same.
    Runnable discard =
        () -> {
          if (!taken.getAndSet(true) && call.type() != Call.Type.CHANNEL) {
            Operators.onDiscard(argument, chain.context());
            closeLoans.run();
          }
        };
    Publisher<O> result = chain.run(call);
    return result instanceof Mono<O> one
        ? one.doFinally(end -> discard.run())
        : Flux.from(result).doFinally(end -> discard.run());
  }

  /**
   * Returns the result of a call whose request its decoder refused. The interceptors see it fail,
   * or refuse it first.
   */
  <O> Publisher<O> rejectUndecodable(PenstockException cause) {
    PenstockException error =
        new PenstockException(
            Reason.CODEC_FAILED,
            "the request could not be decoded: " + cause.getMessage(),
            cause.getCause());
    undecodable = error;
    return this.<O>chain(Flux.error(error)).run(call);
  }

  private <O> InterceptorChain<O> chain(Flux<O> handled) {
    return new InterceptorChain<O>(
        settings.incoming(),
        passed -> {
          passedOn = passed;
          // Writing the context also restores its thread-locals, if Reactor propagates them.
          Flux<O> result = guarded(handled.contextWrite(outer -> outer.put(Call.class, passed)));
          // An interceptor that waited for something may go on from another thread, and
          // handlers run on their own.
          return owner.table.context.loop.inLoop()
                  && !owner.table.context.loop.visits().isUnderWay()
              ? result
              : result.subscribeOn(call.endpoint().scheduler(), false);
        });
  }

  /**
   * Reactor throws a {@code LinkageError} instead of signalling it, and behind an interceptor that
   * waits nobody would catch it.
   */
  private <O> Flux<O> guarded(Flux<O> result) {
    return Publishers.flux(
        subscriber -> {
          try {
            result.subscribe(subscriber);
          } catch (Throwable e) {
            owner.onThrown(e);
          }
        });
  }

  /** Logs why the call failed, and tells the peer. */
  @SuppressWarnings("ReferenceEquality") // A handler's own calls can fail with an equal error.
  void report(FrameWriter writer, int id, Throwable error) {
    DefaultCall latest = passedOn;
    HandlerFailures failures = settings.failures();
    PenstockException told =
        failures.explain(latest == null ? call : latest, error, error == undecodable);
    if (error == undecodable && !failures.areMapped()) {
      ErrorFrame.refuse(writer, id, told);
    } else {
      ErrorFrame.write(writer, Frame.ERROR, id, told);
    }
  }
}
