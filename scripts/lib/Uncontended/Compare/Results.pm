package Uncontended::Compare::Results;

# A comparison's folder; docs/measuring.md gives the format.
#
# A round is saved by adding a line to runs.jsonl.  results.json takes those
# lines in when they are as many as the rounds that it has, and at the end, so
# that saving does not get dearer as the runs add up.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use JSON::PP;
use List::Util                    qw(first max sum0);
use POSIX                         qw(strftime);
use Storable                      qw(dclone);
use Uncontended::Compare::Damage  qw(check_results check_runs);
use Uncontended::Compare::Summary qw(summarize);
use Uncontended::Compare::Workload;
use Uncontended::Sys::Command qw(fail uninterrupted);
use Uncontended::Sys::Files
  qw(append_file decode_bytes make_dir names_in read_if_there read_text try_lock write_file);

my $format = 2;
my @facts = qw(size waits wal notes);

# Names and scripts are bytes to us and pass through as they are.
sub encoder ()
{
	return JSON::PP->new->canonical->convert_blessed->latin1;
}

sub lock_folder ($dir)
{
	return try_lock($dir) // fail(
		"another comparison is writing to $dir",
		'Wait for it, or name another --out.');
}

sub create ($class, $dir, $plan, $cells)
{
	my $is_new = !-e $dir;
	my $lock = lock_folder(make_dir($dir));

	fail(
		"$dir is not empty",
		'Name another --out, or go on with an earlier comparison with --resume.'
	) if names_in($dir);
	return bless {
		dir => $dir,
		lock => $lock,
		is_new => $is_new,
		data => { format => $format, plan => $plan, cells => $cells }
	}, $class;
}

sub damaged ($file, $fault)
{
	return fail("$file: $fault",
		'Undo the change to it, or start a new comparison.');
}

sub parse ($file, $text)
{
	my $data = eval { decode_bytes($text) };
	my ($offset) = $@ =~ /at character offset (\d+)/;

	damaged($file,
		'this is not JSON, at line '
		  . (1 + substr($text, 0, $offset // 0) =~ tr/\n//))
	  if $@;
	return $data;
}

# For reading.
sub load ($class, $dir)
{
	my $file = "$dir/results.json";

	fail("there is no $file", 'Name the --out folder of a comparison.')
	  unless -f $file;
	my $data = parse($file, read_text($file));

	damaged($file,
		'format is not a whole number, so these are not the results of a comparison'
	) unless ref $data eq 'HASH' && ($data->{format} // '') =~ /\A\d+\z/;
	fail(
		"$file has format $data->{format}, and this version reads up to $format",
		'Use the version that wrote it, or a later one.'
	) if $data->{format} > $format;
	eval { check_results($data); 1 } or damaged($file, $@);

	my $self = bless { dir => $dir, data => $data }, $class;

	# Format 1 knew only cold sessions, and could end with half a pair.
	$data->{format} = $format;
	$data->{plan}{sessions} //= 'cold';
	$_ = Uncontended::Compare::Workload->new(%$_)
	  for @{ $data->{plan}{workloads} };
	damaged($file, "cells[$_].workload is not in plan.workloads")
	  for grep { !$self->workload($data->{cells}[$_]) }
	  keys @{ $data->{cells} };
	pop @$_ for grep { @$_ % 2 } map { $_->{runs} } $self->cells;
	$self->read_journal;
	$_->{summary} //= summarize(@{ $_->{runs} })
	  for grep { $self->is_complete($_) } $self->cells;
	return $self;
}

# For going on.  Cells with no runs get the user's files as they are now.
sub resume ($class, $dir)
{
	my $lock = -d $dir && lock_folder($dir);
	my $self = $class->load($dir);

	$self->{lock} = $lock;
	$self->reread($_) for @{ [ @{ $self->plan->{workloads} } ] };
	return $self;
}

sub reread ($self, $old)
{
	my $workloads = $self->plan->{workloads};
	my @cells = grep { $self->workload($_) == $old } $self->cells;
	my @fresh = grep { !@{ $_->{runs} } } @cells or return;
	my $new = dclone($old)->read_files->check;

	return if encoder->encode($new) eq encoder->encode($old);
	return %$old = %$new if @fresh == @cells;

	$new->{revision} = 1 + max map { $_->{revision} // 0 } @$workloads;
	$_->{revision} = $new->{revision} for @fresh;
	push @$workloads, $new;
	return;
}

# A last line without its end was cut short, and is no round.
sub read_journal ($self)
{
	my $file = "$self->{dir}/runs.jsonl";

	for my $line ((read_if_there($file) // '') =~ /(.+)\n/g)
	{
		my $entry = parse($file, $line);

		eval { check_runs('entry.', $entry); 1 } or damaged($file, $@);
		my $cell =
		  ($entry->{cell} // '') =~ /\A\d+\z/
		  && $self->{data}{cells}[ $entry->{cell} ]
		  or damaged($file, 'entry.cell is not in results.json');
		my @runs = @{ $entry->{runs} };

		next if @runs != 2 || $runs[0]{round} != @{ $cell->{runs} } / 2 + 1;
		%$cell = (%$cell, %{ $entry->{facts} });
		push @{ $cell->{runs} }, @runs;
	}
	return;
}

sub dir ($self)
{
	return $self->{dir};
}

# All that results.json holds.
sub data ($self)
{
	return $self->{data};
}

sub plan ($self)
{
	return $self->{data}{plan};
}

sub machine ($self)
{
	return $self->{data}{machine};
}

sub side ($self, $side)
{
	return $self->{data}{sides}{$side};
}

sub cells ($self)
{
	return @{ $self->{data}{cells} };
}

sub workload ($self, $cell)
{
	return first
	{
		$_->{name} eq $cell->{workload}
		  && ($_->{revision} // 0) ==
		  ($cell->{revision} // 0)
	} @{ $self->plan->{workloads} };
}

sub is_complete ($self, $cell)
{
	return @{ $cell->{runs} } == 2 * $self->plan->{rounds};
}

# Whether this process has begun to measure, and so to write.
sub is_open ($self)
{
	return $self->{is_open};
}

sub add_rounds ($self, $count)
{
	$self->plan->{rounds} += $count;
	push @{ $self->plan->{added_rounds} }, $count;
	delete $_->{summary} for $self->cells;
	return;
}

sub begin ($self, $machine, $sides)
{
	my $data = $self->{data};

	for my $side ($data->{started} ? qw(base test) : ())
	{
		my ($then, $now) = map { "$_->{version} " . ($_->{sha256} // '') }
		  $data->{sides}{$side}, $sides->{$side};

		fail(
			"the $side side has changed since this comparison began",
			'Put the old build back, or start a new comparison.'
		) if $then ne $now;
	}
	$data->{started} //= strftime('%FT%TZ', gmtime);
	$data->{machine} //= $machine;
	$data->{sides}   //= $sides;
	$self->save unless $self->{is_open}++;
	return;
}

sub save ($self)
{
	uninterrupted(
		sub () {
			write_file("$self->{dir}/results.json",
				encoder->pretty->encode($self->{data}));
			unlink "$self->{dir}/runs.jsonl";
		});
	$self->{until_save} =
	  max(1, sum0(map { scalar @{ $_->{runs} } } $self->cells) / 2);
	return;
}

sub add_round ($self, $cell, @runs)
{
	my $cells = $self->{data}{cells};
	my $index = first { $cells->[$_] == $cell } keys @$cells;

	write_file(
		"$self->{dir}/raw/cell"
		  . ($index + 1)
		  . "-round$_->{round}-$_->{side}.txt",
		delete $_->{output}) for @runs;
	append_file(
		"$self->{dir}/runs.jsonl",
		encoder->encode(
			{
				cell => $index,
				facts => { %$cell{ grep { $cell->{$_} } @facts } },
				runs => \@runs
			})
		  . "\n");
	push @{ $cell->{runs} }, @runs;
	$cell->{summary} = summarize(@{ $cell->{runs} })
	  if $self->is_complete($cell);
	$self->save if --$self->{until_save} <= 0;
	return;
}

# A comparison that never began leaves no folder of its making.
sub DESTROY ($self)
{
	local $! = 0;
	rmdir $self->{dir} if $self->{is_new};
	return;
}

1;
