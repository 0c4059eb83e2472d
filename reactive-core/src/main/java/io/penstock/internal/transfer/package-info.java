/** Posting to a link's send queue: gather lists, the bounce buffer, and matching completions. */
@NullMarked
package io.penstock.internal.transfer;

import org.jspecify.annotations.NullMarked;
