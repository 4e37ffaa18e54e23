package Uncontended::Compare::Report::Picture;

# A report as headless Chromium shows it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                         ();
use Uncontended::Compare::Report::Html qw(html_report);
use Uncontended::Compare::Results;
use Uncontended::Sys::Account qw(is_root);
use Uncontended::Sys::Files   qw(read_file write_file);
use Uncontended::Sys::Run     qw(run);

our @EXPORT_OK = qw(browse write_picture);

# Open a page with these options of Chromium's.  Returns what it prints.
sub browse ($html, @options)
{
	my $dir = File::Temp->newdir;

	write_file("$dir/page.html", $html);
	return run(
		[
			qw(chromium --headless --disable-gpu --disable-quic --no-first-run
			  --disable-background-networking --disable-component-update --disable-sync --hide-scrollbars),
			is_root() ? '--no-sandbox' : (), "--user-data-dir=$dir/profile",
			@options, "$dir/page.html"
		],
		env => { HOME => "$dir" },
		tied => 1,
		cure => 'Install the package "chromium".');
}

# The top of a results folder's report, as a PNG.
sub write_picture ($results_dir, $file)
{
	my $png = File::Temp->new(SUFFIX => '.png');

	browse(html_report(Uncontended::Compare::Results->load($results_dir)),
		'--window-size=1060,860', "--screenshot=$png");
	write_file($file, read_file("$png"));
	return;
}

1;
