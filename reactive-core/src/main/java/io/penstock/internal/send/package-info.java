/**
 * The sending half of a lane: operations, credit, the pending and completion queues, and the demand
 * on sources. All state belongs to one progress thread.
 */
@NullMarked
package io.penstock.internal.send;

import org.jspecify.annotations.NullMarked;
