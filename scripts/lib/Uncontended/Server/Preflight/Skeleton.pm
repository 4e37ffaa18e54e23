package Uncontended::Server::Preflight::Skeleton;

# A private copy of a cluster's catalogs alone, on which a server can start.
#
# It gets new WAL and so replays nothing, which could reach outside its folder.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename                        qw(dirname);
use File::Copy                            qw(copy);
use File::Find                            qw(find);
use List::Util                            qw(pairmap sum0);
use Uncontended::Server::Preflight::Files qw(control_data);
use Uncontended::Sys::Account             qw(give_to_runner runner_can_read);
use Uncontended::Sys::Command             qw(fail);
use Uncontended::Sys::Files
  qw(make_dir names_in read_file read_if_there user_path);
use Uncontended::Sys::Run qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(copy_skeleton room_for_skeleton skeleton_files);

my $MB = 1024 * 1024;
my $first_user_oid = 16384;
my $pg_class = 1259;

# Catalogs that grow with the users' data and that we never read, each with its
# indexes: pg_largeobject, pg_largeobject_metadata, pg_shdepend, pg_description.
my %unread = map { $_ => 1 } 2613, 2683, 2995, 2996, 1214, 1232, 1233, 2609,
  2675;

# The catalogs whose files are not in pg_class, as OID => file number.
sub mapped_files ($dir)
{
	my (undef, $count, @pairs) = unpack 'L*',
	  read_if_there("$dir/pg_filenode.map") // return;

	return @pairs[ 0 .. 2 * $count - 1 ];
}

# The same for the rows of a page of pg_class.  Dead rows do no harm.
sub files_on_page ($page)
{
	my $lower = unpack 'x12 S', $page;

	return map {
		my $offset = $_ & 0x7FFF;
		my $start = $offset + unpack "x$offset x22 C", $page;

		unpack "x$start L x84 L", $page;
	} grep { ($_ >> 15 & 3) == 1 }
	  $lower > 24 ? unpack 'x24 L' . ($lower - 24) / 4, $page : ();
}

# VACUUM FULL gives a catalog a file number like that of any table.
sub catalog_files ($dir)
{
	my @pairs = mapped_files($dir) or return;
	my $class = {@pairs}->{$pg_class} // 'none';
	my @names = names_in($dir);

	for my $file (grep { /\A$class(?:\.\d+)?\z/ } @names)
	{
		my $pages = read_file("$dir/$file");
		my $size = unpack('x18 S', $pages) & 0xFF00;

		push @pairs, map { files_on_page($_) } unpack "(a$size)*", $pages;
	}

	my %wanted =
	  pairmap { $a < $first_user_oid && !$unread{$a} ? ($b => 1) : () }
	@pairs;

	return grep {
		/\A(\d+)(?:\.\d+)?\z/
		  ? $wanted{$1}
		  : /\A(?:PG_VERSION|pg_filenode\.map)\z/
	} @names;
}

# MultiXacts come from locks on the users' rows, so a start needs only the
# segments in which the next one would go.
sub multixact_files ($control)
{
	my $block = $control->{'Database block size'};
	my %segment = (
		offsets => $control->{"Latest checkpoint's NextMultiXactId"} /
		  ($block / 4 * 32),
		members => $control->{"Latest checkpoint's NextMultiOffset"} /
		  (int($block / 20) * 4 * 32));

	return
	  map { sprintf 'pg_multixact/%s/%04X', $_, $segment{$_} } keys %segment;
}

# The files to copy, relative to the data directory.
sub skeleton_files ($data, $prefix)
{
	my $below = sub ($list, @dirs) {
		map {
			my $dir = $_;
			map { "$dir/$_" } $list->("$data/$dir")
		} @dirs;
	};
	my @spaces = $below->(\&names_in, $below->(\&names_in, 'pg_tblspc'));

	return grep { -f "$data/$_" } qw(PG_VERSION global/pg_control),
	  multixact_files(control_data($prefix, $data)),
	  $below->(\&names_in, 'pg_xact'),
	  $below->(
		\&catalog_files, 'global', $below->(\&names_in, 'base', @spaces));
}

# Returns a scratch folder that can hold them.
sub room_for_skeleton ($data, @files)
{
	my $megabytes = int sum0(map { -s "$data/$_" || 0 } @files) / $MB;
	my $dir = $ENV{TMPDIR}
	  && runner_can_read($ENV{TMPDIR}) ? user_path($ENV{TMPDIR}) : '/var/tmp';
	my $free = int Uncontended::Sys::Scratch::free_space($dir) / $MB;

	fail(
		"a copy of the catalogs takes $megabytes MB, and $dir has $free MB free",
		"Set TMPDIR to a folder with room that the cluster's owner can enter, or start the server so that it can be asked."
	) if $free < $megabytes + 20;
	say STDERR
	  "Copying $megabytes MB of catalogs to $dir, until the check ends"
	  if $megabytes >= 100;
	return Uncontended::Sys::Scratch->new($dir);
}

sub copy_skeleton ($data, $to, $prefix, @files)
{
	for my $file (@files)
	{
		make_dir(dirname("$to/$file"));

		# A running server may have removed it since.
		copy("$data/$file", "$to/$file")
		  or $!{ENOENT}
		  or fail("cannot copy $data/$file: $!",
			'Check the permissions, and the free space in TMPDIR.');
	}
	make_dir("$to/pg_$_")
	  for
	  qw(commit_ts dynshmem logical/mappings logical/snapshots multixact/members multixact/offsets
	  notify replslot serial snapshots stat stat_tmp subtrans tblspc twophase wal/archive_status wal/summaries);
	find({ no_chdir => 1, wanted => sub () { give_to_runner($_) } }, $to);
	chmod 0700, $to;
	run([ "$prefix/bin/pg_resetwal", '--force', '--wal-segsize=1', $to ],
		as_runner => 1);
	return;
}

1;
