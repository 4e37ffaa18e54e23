package Differential::Mixed;

# Schedules in which anything may follow anything: notifications, locks and
# transactions, under cancels, timeouts, stops, a held flush and a standby.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Dice qw(between one_in pick weighted);
use Exporter 'import';

our @EXPORT_OK = qw(listeners notifiers standbys locks hot_row everything);

sub row ($mix) { return between(1, $mix->{rows} // 3); }

# No two writes or payloads of a schedule are alike.
sub number ($mix) { return ++$mix->{number}; }

# Statements that are close together tend to name the same one.
sub channel ($mix)
{
	undef $mix->{channel} if one_in(2);
	return $mix->{channel} //= pick(@{ $mix->{channels} // [qw(a b c)] });
}

sub notify ($mix)
{
	my ($channel, $n) = (channel($mix), number($mix));

	return weighted(
		"NOTIFY $channel, '$n'" => 12,
		"NOTIFY $channel" => 2,
		"SELECT pg_notify('$channel', '$n')" => 2,
		"SELECT count(pg_notify(chr(97 + g), '$n')) FROM generate_series(0, 20) g"
		  => 1);
}

sub change_row ($mix)
{
	my ($id, $n) = (row($mix), number($mix));
	my $upsert = "INSERT INTO t VALUES ($id, $n) ON CONFLICT (id) DO";

	return weighted(
		"UPDATE t SET n = n + $n WHERE id = $id RETURNING n" => 10,
		"UPDATE t SET n = n + $n WHERE n % 2 = 0 RETURNING *" => 1,
		"UPDATE t SET n = n + $n WHERE id >= $id RETURNING *" => 1,
		"UPDATE t SET id = id + 3 WHERE id = $id" => 1,
		"DELETE FROM t WHERE id = $id RETURNING n" => 1,
		"$upsert UPDATE SET n = t.n + $n RETURNING n" => 6,
		"$upsert UPDATE SET n = $n WHERE t.n % 2 = 0 RETURNING n" => 1,
		"$upsert NOTHING" => 1,
		"MERGE INTO t USING (VALUES ($id)) v (id) ON t.id = v.id WHEN MATCHED"
		  . " THEN UPDATE SET n = n + $n WHEN NOT MATCHED THEN INSERT VALUES ($id, $n)"
		  => 1,
		"INSERT INTO child VALUES ($id, $n)" => 2,
		"INSERT INTO child VALUES ($id, $n); UPDATE t SET n = n + $n WHERE id = $id RETURNING n"
		  => 5);
}

sub lock_row ($mix)
{
	return join ' ', 'SELECT * FROM t',
	  weighted('WHERE id = ' . row($mix) => 4, 'ORDER BY id LIMIT 1' => 1),
	  'FOR',
	  pick('UPDATE', 'NO KEY UPDATE', 'SHARE', 'KEY SHARE')
	  . weighted('' => 4, ' NOWAIT' => 1, ' SKIP LOCKED' => 1);
}

sub lock_table ($)
{
	return
		'LOCK '
	  . pick(qw(t t child log)) . ' IN '
	  . pick('ROW EXCLUSIVE', 'SHARE', 'EXCLUSIVE', 'ACCESS EXCLUSIVE')
	  . ' MODE'
	  . (one_in(4) ? ' NOWAIT' : '');
}

# The clock moves by hours, so no two timeouts are ever due at the same time.
my %statements = (
	notify => \&notify,
	change_row => \&change_row,
	lock_row => \&lock_row,
	lock_table => \&lock_table,
	listen => sub ($mix) { 'LISTEN ' . channel($mix) },
	unlisten => sub ($mix) { 'UNLISTEN ' . pick(channel($mix), '*') },
	write => sub ($mix) { 'INSERT INTO log VALUES (' . number($mix) . ')' },
	read => sub ($) { 'SELECT * FROM ' . pick(qw(t log)) . ' ORDER BY 1' },
	fail => sub ($) { 'SELECT 1 / 0' },
	durability => sub ($) {
		'SET synchronous_commit = ' . pick(qw(on local local off));
	},
	timeout => sub ($) {
		pick((map { "SET lock_timeout = '${_}min'" } 0, 20, 20, 80),
			map { "SET statement_timeout = '${_}min'" } 40, 100);
	});

# It can commit only if it has a message to itself.
sub procedure ($mix)
{
	my ($channel, $n) = (channel($mix), number($mix));

	return
	  "DO 'BEGIN NOTIFY $channel; COMMIT; INSERT INTO log VALUES ($n); END'";
}

# Returns a statement, and the session's status if it succeeds.
sub statement ($mix, $status)
{
	return weighted([ 'ROLLBACK', 'I' ] => 3, [ 'COMMIT', 'I' ] => 1)->@*
	  if $status eq 'E';

	my $kind = weighted(@{ $mix->{statements} });
	my $open = $status eq 'T';

	if ($kind eq 'transaction')
	{
		return weighted('COMMIT' => 5, 'ROLLBACK' => 1), 'I'
		  if $open || one_in(5);
		return pick(@{ $mix->{begins} // ['BEGIN'] }), 'T';
	}
	return 'COMMIT', 'I' if $kind eq 'commit';
	return ($open ? '' : 'BEGIN; ') . notify($mix) . '; COMMIT', 'I'
	  if $kind eq 'publish';
	return 'BEGIN', 'T'
	  if !$open && $kind =~ /\A(?:savepoint|prepare|lock_table)\z/;
	return "PREPARE TRANSACTION 'p" . number($mix) . "'", 'I'
	  if $kind eq 'prepare';
	return 'SAVEPOINT p', 'T' if $kind eq 'savepoint' && !$mix->{saved}++;
	return pick('SAVEPOINT p', 'ROLLBACK TO p', 'ROLLBACK TO p', 'RELEASE p'),
	  'T'
	  if $kind eq 'savepoint';
	return $statements{$kind}->($mix), $status;
}

sub message ($mix, $session)
{
	my ($name, $status) = ($session->name, $session->status);
	my @statements;

	local $mix->{saved} = $status ne 'I' && $mix->{has_savepoint}{$name};
	return 'ROLLBACK TO p' if $status eq 'E' && $mix->{saved} && one_in(2);
	return procedure($mix) if $status eq 'I' && one_in(20);
	for (1 .. pick(1, 1, 2, 3, 4, 5))
	{
		(my $sql, $status) = statement($mix, $status);
		$mix->{saved} = 0 if $status eq 'I';
		push @statements, $sql;
	}
	$mix->{has_savepoint}{$name} = $mix->{saved};
	return join '; ', @statements;
}

sub next_step ($run, $mix)
{
	my $cast = $run->cast;
	my $session = $cast->session('s' . between(1, $mix->{sessions}));
	my $name = $session->name;
	my $kind = weighted(@{ $mix->{steps} });

	return "resume $name" if $cast->is_stopped($name) && one_in(2);
	return "$kind $name" if $kind =~ /\A(?:cancel|stop|terminate)\z/;
	return 'an hour passes' if $kind eq 'hour';
	return $run->is_held ? 'flush ends' : 'flush is held' if $kind eq 'flush';
	return 'standby ' . pick('comes', 'goes', 'goes', 'is required')
	  if $kind eq 'standby';
	return 'standby is optional' if $kind eq 'no_standby';

	my @prepared = one_in(2) ? $run->server->prepared_transactions : ();

	return
		"$name: "
	  . pick(qw(COMMIT COMMIT ROLLBACK))
	  . " PREPARED '@{[ pick(@prepared) ]}'"
	  if @prepared && $session->status eq 'I';
	return "$name: " . message($mix, $session);
}

sub play ($run, %mix)
{
	my @names = map { "s$_" } 1 .. $mix{sessions};

	$run->take($_) for @{ $mix{opening} // [] };
	for (my $taken = 0; $taken < ($mix{length} // 36);)
	{
		$taken++ if $run->take(next_step($run, \%mix));
	}
	$run->wind_down;

	# Each round of commits may let others get as far as theirs.
	for my $name ((@names) x 3)
	{
		$run->take("$name: COMMIT")
		  if $run->cast->session($name)->status ne 'I';
	}
	return;
}

sub listeners ($run)
{
	return play(
		$run,
		sessions => 3,
		length => 100,
		channels => [ 'a' .. 'h' ],
		steps => [ message => 40, flush => 3, stop => 2, terminate => 1 ],
		statements => [
			notify => 8,
			listen => 7,
			unlisten => 4,
			transaction => 6,
			commit => 2,
			publish => 3,
			savepoint => 2,
			write => 1,
			fail => 1,
		]);
}

my @NOTIFYING = (
	notify => 7,
	publish => 7,
	transaction => 4,
	commit => 2,
	write => 5,
	timeout => 2,
	durability => 2,
	change_row => 2,
	listen => 1,
	read => 1);

sub notifiers ($run)
{
	return play(
		$run,
		sessions => 5,
		opening => [ 's5: LISTEN a; LISTEN b', 'flush is held' ],
		steps =>
		  [ message => 20, flush => 2, cancel => 16, hour => 2, stop => 1 ],
		statements => \@NOTIFYING);
}

sub standbys ($run)
{
	return play(
		$run,
		sessions => 5,
		opening => [ 's5: LISTEN a; LISTEN b', 'standby is required' ],
		steps => [
			message => 40,
			standby => 8,
			no_standby => 1,
			cancel => 12,
			hour => 3,
			flush => 2,
			stop => 1,
			terminate => 1,
		],
		statements => \@NOTIFYING);
}

my @BEGINS = (('BEGIN') x 5, 'BEGIN ISOLATION LEVEL REPEATABLE READ');

# Only with no flush held is anything serializable: whether such a transaction
# may commit is decided between NOTIFY's lock and the commit record.
sub locks ($run)
{
	return play(
		$run,
		sessions => 5,
		opening => [ map { "s$_: BEGIN" } 1, 2 ],
		begins => [ @BEGINS, ('BEGIN ISOLATION LEVEL SERIALIZABLE') x 2 ],
		steps => [
			message => 40,
			cancel => 4,
			hour => 3,
			stop => 1,
			terminate => 1
		],
		statements => [
			change_row => 12,
			lock_row => 6,
			transaction => 8,
			lock_table => 2,
			savepoint => 3,
			timeout => 2,
			read => 2,
			prepare => 3,
			notify => 1,
		]);
}

sub hot_row ($run)
{
	return play(
		$run,
		sessions => 6,
		rows => 1,
		opening => [ map { "s$_: BEGIN" } 1 .. 4 ],
		begins => \@BEGINS,
		steps => [ message => 50, cancel => 2, hour => 2, stop => 2 ],
		statements => [
			change_row => 12,
			lock_row => 3,
			transaction => 10,
			savepoint => 1,
			timeout => 1,
			prepare => 1,
		]);
}

sub everything ($run)
{
	return play(
		$run,
		sessions => 5,
		opening => ['s5: LISTEN a'],
		begins => \@BEGINS,
		steps => [
			message => 40,
			cancel => 6,
			hour => 3,
			flush => 4,
			standby => 4,
			no_standby => 1,
			stop => 2,
			terminate => 1,
		],
		statements => [
			@NOTIFYING,
			change_row => 6,
			lock_row => 3,
			lock_table => 1,
			savepoint => 3,
			prepare => 2,
			listen => 2,
			unlisten => 1,
		]);
}

1;
